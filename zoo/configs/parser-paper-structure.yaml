extends: parser-paper
model:
  class_path: zoo.parser.PaperStructure
card:
  name: parser-paper-structure
  summary: The Clause Structure subnet of an incremental parser, for zoo assemble.
