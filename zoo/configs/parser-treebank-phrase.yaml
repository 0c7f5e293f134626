extends: parser-treebank
model:
  class_path: zoo.parser.TreebankPhrase
card:
  summary: The Phrase subnet of an incremental parser, for zoo assemble.
