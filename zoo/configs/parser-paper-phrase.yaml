extends: parser-paper
model:
  class_path: zoo.parser.PaperPhrase
card:
  name: parser-paper-phrase
  summary: The Phrase subnet of an incremental parser, for zoo assemble.
