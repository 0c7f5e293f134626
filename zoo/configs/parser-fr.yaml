extends: parser-treebank
corpus: ud-fr
card:
  name: parser-fr
  summary: An incremental parser of spoken French.
  examples:
  - vous prenez la rue qui monte
