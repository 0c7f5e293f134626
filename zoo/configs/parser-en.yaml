# zoo fit --config parser-en --data.path train.conllu.gz --data.test_path dev.conllu.gz --output DIR
extends: parser-treebank
model:
  word_level: {features: 10000, vectors: sentence-transformers/all-MiniLM-L6-v2}
  phrase: {units: 160, width: 160}
  roles: {units: 256, embedding: 48, width: 192, pair_units: 128, dropout: 0.35}
  interclause: {units: 128, pair_units: 64}
data:
  generated: 4000
  noise: 0.45
trainer:
  max_epochs: 42
card:
  name: parser-en
  summary: An incremental parser of English that finds who did what to whom, word by word.
  language: en
  license: cc-by-sa-4.0
  source: >-
    UD_English-EWT (https://github.com/UniversalDependencies/UD_English-EWT, commit
    15d613d8447b3478787d4c278730a1e48a945efb), joined to PropBank's labels
    (https://github.com/propbank/propbank-release, commit 4abade0b53ce4a181e1d98b3518101c1a44d395a).
    The word vectors are distilled from sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0).
  credit: >-
    Natalia Silveira, Timothy Dozat, Christopher Manning, Sebastian Schuster, Ethan Chi, John Bauer,
    Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman, Hanzhi Zhu and Daniel
    Galbraith (annotations © 2013-2021 The Board of Trustees of The Leland Stanford Junior
    University); the PropBank project; the Sentence Transformers project.
  examples:
  - The senator who the reporter attacked admitted the error.
  - uh yesterday she she gave me a book
