extends: parser-treebank
model:
  class_path: zoo.parser.TreebankClauses
card:
  summary: The Clause Structure and Interclause levels as one module of an incremental parser, for zoo assemble.
