extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV2
data:
  init_args:
    rules: prefix
card:
  name: mcnam-v2-prefix
  summary: The paper's V2, for a generated prefix language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - abitus
  - ibitus
  - azod
  - izod
  - abas
  - ibazar
