# This needs the `teacher` extra. Where the CPU has bfloat16 (AVX-512 BF16 or AMX), add
# --trainer.precision bf16-mixed.
extends: parser-treebank
model:
  word_level: {features: 12000, vectors: sentence-transformers/all-MiniLM-L6-v2}
  phrase: {units: 160, width: 160, lookahead: 4, dropout: 0.1, muon: true}
  structure: {dropout: 0.05, muon: true}
  roles:
    {units: 256, embedding: 48, width: 192, pair_units: 128, foresight: 8, dropout: 0.1, muon: true}
  interclause: {units: 128, pair_units: 64, foresight: 8, dropout: 0.1, muon: true}
data:
  class_path: datamodules.teacher.datamodule.TaughtDataModule
  init_args:
    path: propbank-en
    texts: [propbank-frames, tatoeba-en, ud-en-childes, ud-en-atis]
    recombined: 50000
    drawn: 0.4
    generated: 2500
    noise: 0.3
    batch_size: 2048
trainer:
  max_epochs: 8
card:
  name: parser-en
  summary: An incremental parser of English that finds who did what to whom, word by word.
  credit: >-
    English Web Treebank: Natalia Silveira, Timothy Dozat, Christopher Manning, Sebastian Schuster,
    Ethan Chi, John Bauer, Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman,
    Hanzhi Zhu and Daniel Galbraith (annotations © 2013-2021 The Board of Trustees of The Leland
    Stanford Junior University). The PropBank project (Palmer, Gildea and Kingsbury, 2005). The
    contributors of Tatoeba (https://tatoeba.org, CC BY 2.0 FR), as selected by Artetxe and Schwenk
    (2018). CHILDES: Xiulin Yang, Zhuoxuan Ju, Lanni Bu, Zoey Liu and Nathan Schneider (2025), and
    TalkBank. Atis: Aslı Kuzgun, Neslihan Cesur and Olcay Taner Yıldız. The word vectors are
    distilled from the Sentence Transformers project's all-MiniLM-L6-v2 (Apache 2.0), and the teacher
    is tuned from RoBERTa (Liu et al., 2019; MIT).
  examples:
  - The senator who the reporter attacked admitted the error.
  - uh yesterday she she gave me a book
