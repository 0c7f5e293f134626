extends: mcnam-unimorph
card:
  name: mcnam-nav
  summary: An MCNAM that names the lemma and the features of a Navajo word.
  language: nv
  license: cc-by-sa-3.0
  source: A sample of 627 lemmas, whose paradigms may be incomplete, from https://github.com/unimorph/nav,
    commit 7ca00e86d03bbd3aaedd5291c53b3813ef521832.
  credit: UniMorph, from Wikipedia and Wiktionary.
  examples:
  - yishcha
  - shimá
