extends: parser-treebank
corpus: propbank-en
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
  credit: >-
    Natalia Silveira, Timothy Dozat, Christopher Manning, Sebastian Schuster, Ethan Chi, John Bauer,
    Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman, Hanzhi Zhu and Daniel
    Galbraith (annotations © 2013-2021 The Board of Trustees of The Leland Stanford Junior
    University); the PropBank project; the Sentence Transformers project.
  examples:
  - The senator who the reporter attacked admitted the error.
  - uh yesterday she she gave me a book
