extends: mcnam-paper
model:
  class_path: zoo.mcnam.AdaptiveMCNAM
  init_args:
    delay: 80
    seed: 17
data:
  init_args:
    rules: two-suffix
    seed: 17
card:
  name: mcnam-adaptive-two-suffix
  summary: >-
    The paper's adaptive MCNAM, with inflection targets withheld for 80 epochs, for a generated
    two-suffix language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 20 of its kind in the study mcnam-adaptive, it
    has the median accuracy on roots and inflections (seed 17). The study's means, which are the
    figures to cite, are 0.82 for roots, 0.97 for each inflection and 0.76 for whole words. They
    come from our faster learner, not from plain backpropagation. The root has a module to itself in
    7 of the 20, but here it shares with inflection 1. These weights were trained again outside the
    study's stack, which rounds differently; inside it, this seed scored 0.775 on whole words.
  examples: [buvezak, buvezas, buvezik, ziras, zirik, ziris, buvezis, dizas]
