extends: mcnam-paper
model:
  class_path: zoo.mcnam.GatedLearner
  init_args:
    seed: 1
data:
  init_args:
    rules: reduplication
    seed: 1
card:
  name: mcnam-gated-reduplication
  summary: Our gated learner, for a generated reduplication language.
  source: >-
    A rule-generated language, whose roots are drawn at random. The last two examples are test
    words; the others are training words.
  selection: >-
    This network was picked by its test score: of the 10 of its kind in the study mcnam-beyond, it
    has the median accuracy on roots and inflections (seed 1). The study's means, which are the
    figures to cite, are 1.00 for roots, 0.95 for inflections and 0.95 for whole words.
  examples: [bobok, bok, zikez, zizikez, babap, deb]
