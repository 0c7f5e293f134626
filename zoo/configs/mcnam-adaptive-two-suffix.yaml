extends: mcnam-paper
model:
  class_path: zoo.mcnam.AdaptiveMCNAM
  init_args:
    delay: 80
data:
  init_args:
    rules: two-suffix
card:
  name: mcnam-adaptive-two-suffix
  summary: The paper's adaptive MCNAM, with inflection targets withheld for 80 epochs, for a generated
    two-suffix language.
  source: A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  examples:
  - basak
  - basik
  - basis
  - zodak
  - zodas
  - zodik
  - basas
  - bazarak
