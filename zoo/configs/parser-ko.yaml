extends: parser-treebank
card:
  name: parser-ko
  summary: An incremental parser of Korean news and blogs.
  language: ko
  license: cc-by-sa-4.0
  source: >-
    UD_Korean-GSD, release 2.10 (https://github.com/UniversalDependencies/UD_Korean-GSD, commit
    95c092e9c9ae5cafd1710d293df1cb5a5146e326).
  credit: >-
    Ryan McDonald, Joakim Nivre, Daniel Zeman, Jinho Choi, Na-Rae Han, Jena Hwang and Jayeol Chun;
    McDonald et al. (ACL 2013), Chun et al. (LREC 2018).
  examples:
  - 학생이 친구에게 책을 주었다.
