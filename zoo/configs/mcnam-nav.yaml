extends: mcnam-unimorph
corpus: unimorph-nav
card:
  name: mcnam-nav
  summary: An MCNAM that names the lemma and the features of a Navajo word.
  examples:
  - yishcha
  - shimá
