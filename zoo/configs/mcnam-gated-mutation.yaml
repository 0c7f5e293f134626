extends: mcnam-paper
model:
  class_path: zoo.mcnam.GatedLearner
  init_args:
    seed: 0
data:
  init_args:
    rules: mutation
    seed: 0
card:
  name: mcnam-gated-mutation
  summary: Our gated learner, for a generated mutation language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 10 of its kind in the study mcnam-beyond, it
    has the median accuracy on roots and inflections (seed 0). The study's means, which are the
    figures to cite, are 1.00 for roots, 1.00 for inflections and 1.00 for whole words.
  examples: [bitus, bitũs, zod, zõd, bãs, bazar]
