extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV2
data:
  init_args:
    rules: suffix
card:
  name: mcnam-v2-suffix
  summary: The paper's V2, for a generated suffix language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - bitusa
  - bitusi
  - zoda
  - zodi
  - basa
  - bazari
