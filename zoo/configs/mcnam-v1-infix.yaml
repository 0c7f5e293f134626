extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV1
data:
  init_args:
    rules: infix
card:
  name: mcnam-v1-infix
  summary: The paper's V1, for a generated infix language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - biktus
  - bintus
  - zokd
  - zond
  - bans
  - bakzar
