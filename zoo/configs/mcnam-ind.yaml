extends: mcnam-unimorph
corpus: unimorph-ind
card:
  name: mcnam-ind
  summary: An MCNAM that names the lemma and the features of an Indonesian word.
  examples:
  - membaca
  - rumahnya
