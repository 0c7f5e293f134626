# Trains a found net further:
#   zoo fit --config nas-fit --model.start DIR --data.path FILE --data.target COLUMN --output NEW
model:
  class_path: zoo.nas.FoundNet
data:
  class_path: datamodules.tables.datamodule.TableDataModule
finish: 0.5
trainer:
  accelerator: cpu
  devices: 1
card:
  summary: A net built from a genome.
