extends: parser-treebank
model:
  class_path: zoo.parser.TreebankInterclause
card:
  summary: The Interclause subnet of an incremental parser, for zoo assemble.
