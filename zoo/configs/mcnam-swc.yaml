extends: mcnam-unimorph
corpus: unimorph-swc
card:
  name: mcnam-swc
  summary: An MCNAM that names the lemma and the features of a Swahili word.
  examples:
  - walilipa
  - tutasoma
