extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV1
data:
  init_args:
    rules: mutation
card:
  name: mcnam-v1-mutation
  summary: The paper's V1, for a generated mutation language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - bitus
  - bitũs
  - zod
  - zõd
  - bãs
  - bazar
