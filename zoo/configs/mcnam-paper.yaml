# The paper's V2 on one generated language. Set --data.rules, or declare a rule of your own.
model:
  class_path: zoo.mcnam.MCNAMV2
data:
  class_path: datamodules.artificial.datamodule.ArtificialDataModule
trainer:
  accelerator: cpu
  devices: 1
card:
  summary: An MCNAM that names the root and the inflections of a word of a generated language.
  license: mit
  source: A rule-generated language, whose roots are drawn at random.
  citation: >-
    after Michael Gasser, "Modularity in a Connectionist Model of Morphology Acquisition",
    COLING 1994.
  limits: >-
    It knows only the roots and phones of its own language. Its probabilities are normalised
    output activations, and are not calibrated. One network tested on a few dozen words is a noisy
    measure: the studies of zoo reproduce give means over many.
