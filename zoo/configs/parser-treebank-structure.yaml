extends: parser-treebank
model:
  class_path: zoo.parser.TreebankStructure
card:
  summary: The Clause Structure subnet of an incremental parser, for zoo assemble.
