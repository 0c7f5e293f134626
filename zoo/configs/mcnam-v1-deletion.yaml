extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV1
data:
  init_args:
    rules: deletion
card:
  name: mcnam-v1-deletion
  summary: The paper's V1, for a generated deletion language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - bitu
  - bitus
  - zo
  - zod
  - bas
  - bazar
