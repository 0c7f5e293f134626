# MCNAM V2 for any language: zoo fit --config mcnam-unimorph --data.path FILE --output DIR
# The epochs and the batch size follow from the size of the file unless you set them.
model:
  class_path: zoo.mcnam.Analyser
  init_args:
    modules:
      - {cell: lstm, units: 32, backward: true, tasks: [root]}
      - {cell: lstm, units: 32, backward: true, tasks: [inflection]}
data:
  class_path: datamodules.unimorph.datamodule.UniMorphDataModule
trainer:
  accelerator: cpu
  devices: 1
finish: 0.4
card:
  summary: An MCNAM that names the lemma and the features of a word.
  citation: >-
    after Michael Gasser, "Modularity in a Connectionist Model of Morphology Acquisition",
    COLING 1994.
  limits: >-
    It reads one word at a time, without its sentence, up to 200 characters long. It knows only
    the word classes and features of its training data, and gives any other word its nearest
    analysis. New lemmas are much harder than known ones. The vocabulary holds every lemma of the
    training data.
