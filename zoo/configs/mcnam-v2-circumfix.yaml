extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV2
data:
  init_args:
    rules: circumfix
card:
  name: mcnam-v2-circumfix
  summary: The paper's V2, for a generated circumfix language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - abitusa
  - ibitusi
  - azoda
  - izodi
  - abasa
  - ibazari
