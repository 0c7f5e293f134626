extends: parser-paper
model:
  class_path: zoo.parser.PaperRoles
card:
  name: parser-paper-roles
  summary: The Roles subnet of an incremental parser, for zoo assemble.
