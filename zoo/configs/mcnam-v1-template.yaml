extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV1
data:
  init_args:
    rules: template
card:
  name: mcnam-v1-template
  summary: The paper's V1, for a generated template language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - batad
  - btaad
  - zasab
  - zsaab
  - bagal
  - banak
