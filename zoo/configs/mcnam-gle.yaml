extends: mcnam-unimorph
card:
  name: mcnam-gle
  summary: An MCNAM that names the lemma and the features of an Irish word.
  language: ga
  license: cc-by-sa-3.0
  source: A sample of 1,000 lemmas, whose paradigms may be incomplete, from https://github.com/unimorph/gle,
    commit efdca3ead351c804224b97336c3bcef8c78b6015.
  credit: UniMorph, from Wikipedia.
  examples:
  - leis na báid
  - shamhlóinn
