extends: mcnam-unimorph
corpus: unimorph-deu
card:
  name: mcnam-deu
  summary: An MCNAM that names the lemma and the features of a German word.
  examples:
  - Häusern
  - lachtest
