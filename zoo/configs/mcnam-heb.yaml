extends: mcnam-unimorph
card:
  name: mcnam-heb
  summary: An MCNAM that names the lemma and the features of a Hebrew word.
  language: he
  license: cc-by-sa-3.0
  source: A sample of 1,000 lemmas, whose paradigms may be incomplete, from https://github.com/unimorph/heb,
    commit b2bff12338caa1922e6aeea128c617730f93d334. It is unvocalised.
  credit: Wiktionary contributors; Omer Goldman; UniMorph; Pimentel, Ryskina et al. (2021).
  examples:
  - כתבתי
  - ספרים
