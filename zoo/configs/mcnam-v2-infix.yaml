extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV2
  init_args:
    seed: 0
data:
  init_args:
    rules: infix
    seed: 0
card:
  name: mcnam-v2-infix
  summary: The paper's V2, for a generated infix language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 10 of its kind in the study mcnam-rules, it
    has the median accuracy on roots and inflections (seed 0). The study's means, which are the
    figures to cite, are 0.68 for roots, 0.84 for inflections and 0.57 for whole words. They come
    from our faster learner, not from plain backpropagation. These weights were trained again
    outside the study's stack, which rounds differently; inside it, this seed scored 0.500 on whole
    words.
  examples: [biktus, bintus, zokd, zond, bans, bakzar]
