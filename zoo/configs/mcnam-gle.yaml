extends: mcnam-unimorph
corpus: unimorph-gle
card:
  name: mcnam-gle
  summary: An MCNAM that names the lemma and the features of an Irish word.
  examples:
  - leis na báid
  - shamhlóinn
