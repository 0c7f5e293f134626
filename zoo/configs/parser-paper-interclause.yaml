extends: parser-paper
model:
  class_path: zoo.parser.PaperInterclause
card:
  name: parser-paper-interclause
  summary: The Interclause subnet of an incremental parser, for zoo assemble.
