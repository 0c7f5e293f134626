extends: parser-treebank
corpus: ud-ko
card:
  name: parser-ko
  summary: An incremental parser of Korean news and blogs.
  examples:
  - 학생이 친구에게 책을 주었다.
