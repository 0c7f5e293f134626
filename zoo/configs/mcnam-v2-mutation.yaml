extends: mcnam-paper
model:
  class_path: zoo.mcnam.MCNAMV2
  init_args:
    seed: 7
data:
  init_args:
    rules: mutation
    seed: 7
card:
  name: mcnam-v2-mutation
  summary: The paper's V2, for a generated mutation language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 10 of its kind in the study mcnam-rules, it
    has the median accuracy on roots and inflections (seed 7). The study's means, which are the
    figures to cite, are 0.84 for roots, 0.83 for inflections and 0.70 for whole words. They come
    from our faster learner, not from plain backpropagation.
  examples: [bod, bõd, zop, zõp, beb, budẽk]
