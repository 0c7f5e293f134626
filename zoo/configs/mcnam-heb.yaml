extends: mcnam-unimorph
corpus: unimorph-heb
card:
  name: mcnam-heb
  summary: An MCNAM that names the lemma and the features of a Hebrew word.
  examples:
  - כתבתי
  - ספרים
