extends: mcnam-paper
model:
  class_path: zoo.mcnam.AdaptiveMCNAM
  init_args:
    delay: 80
    seed: 0
data:
  init_args:
    rules: two-prefix
    seed: 0
card:
  name: mcnam-adaptive-two-prefix
  summary: >-
    The paper's adaptive MCNAM, with inflection targets withheld for 80 epochs, for a generated
    two-prefix language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 20 of its kind in the study mcnam-adaptive, it
    has the median accuracy on roots and inflections (seed 0). The study's means, which are the
    figures to cite, are 0.86 for roots, 0.99 for each inflection and 0.85 for whole words. They
    come from our faster learner, not from plain backpropagation. The root has a module to itself in
    10 of the 20, but here it shares with inflection 1. These weights were trained again outside the
    study's stack, which rounds differently; inside it, this seed scored 0.850 on whole words.
  examples: [kabas, kibas, sibas, kazod, kizod, sazod, sabas, kabazar]
