extends: mcnam-unimorph
corpus: unimorph-tgl
card:
  name: mcnam-tgl
  summary: An MCNAM that names the lemma and the features of a Tagalog word.
  examples:
  - sumulat
  - nagluluto
