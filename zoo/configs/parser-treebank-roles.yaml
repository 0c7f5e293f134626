extends: parser-treebank
model:
  class_path: zoo.parser.TreebankRoles
card:
  summary: The Roles subnet of an incremental parser, for zoo assemble.
