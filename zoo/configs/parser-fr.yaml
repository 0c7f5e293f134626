extends: parser-treebank
corpus: ud-fr-mixed
model:
  word_level: {features: 10000}
  phrase: {dropout: 0.25, muon: true}
  structure: {dropout: 0.25, muon: true}
  roles: {foresight: 6, dropout: 0.25, muon: true}
  interclause: {foresight: 6, dropout: 0.25, muon: true}
data:
  validation: 0
  test: 0.1
  noise: 0.2
  batch_size: 1024
trainer:
  max_epochs: 20
finish: 0
card:
  name: parser-fr
  summary: An incremental parser of spoken and written French.
  examples:
  - vous prenez la rue qui monte
  - Le pont a été construit par les habitants.
