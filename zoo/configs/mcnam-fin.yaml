extends: mcnam-unimorph
corpus: unimorph-fin
card:
  name: mcnam-fin
  summary: An MCNAM that names the lemma and the features of a Finnish word.
  examples:
  - linjassa
  - talossa
