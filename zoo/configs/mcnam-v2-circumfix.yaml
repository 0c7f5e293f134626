extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV2
  init_args:
    seed: 2
data:
  init_args:
    rules: circumfix
    seed: 2
card:
  name: mcnam-v2-circumfix
  summary: The paper's V2, for a generated circumfix language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 10 of its kind in the study mcnam-rules, it
    has the median accuracy on roots and inflections (seed 2). The study's means, which are the
    figures to cite, are 0.45 for roots, 1.00 for inflections and 0.45 for whole words. They come
    from our faster learner, not from plain backpropagation.
  examples: [abaga, ibagi, azoza, izozi, idaresi, aduta]
