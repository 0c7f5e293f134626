extends: parser-paper
model:
  class_path: zoo.parser.PaperClauses
card:
  name: parser-paper-clauses
  summary: The Clause Structure and Interclause levels as one module of an incremental parser, for zoo assemble.
