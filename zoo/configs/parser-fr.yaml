extends: parser-treebank
card:
  name: parser-fr
  summary: An incremental parser of spoken French.
  language: fr
  license: cc-by-sa-4.0
  source: >-
    UD_French-Rhapsodie (https://github.com/UniversalDependencies/UD_French-Rhapsodie, commit
    e638b8136977e5ddd9c49ac0b99cc56b7216db33), which is transcribed speech.
  credit: >-
    Kim Gerdes, Sylvain Kahane, Mariam Nakhlé, Chunxiao Yan, Aline Etienne and Marine Courtin;
    converted from the Rhapsodie treebank.
  examples:
  - vous prenez la rue qui monte
