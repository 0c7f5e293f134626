extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV1
  init_args:
    seed: 4
data:
  init_args:
    rules: template
    seed: 4
card:
  name: mcnam-v1-template
  summary: The paper's V1, for a generated template language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 10 of its kind in the study mcnam-rules, it
    has the median accuracy on roots and inflections (seed 4). The study's means, which are the
    figures to cite, are 0.36 for roots, 0.94 for inflections and 0.30 for whole words. They come
    from our faster learner, not from plain backpropagation.
  examples: [dasaf, dsaaf, zavad, zvaad, bamav, bpaas]
