# The four subnets for any language:
#   zoo fit --config parser-treebank --data.path train.conllu --output DIR
# The epochs follow from the size of the file unless you set them.
model:
  class_path: zoo.parser.TreebankParser
data:
  class_path: datamodules.treebank.datamodule.TreebankDataModule
trainer:
  accelerator: cpu
  devices: 1
finish: 0.25
card:
  summary: An incremental parser that finds phrases, clauses and who did what to whom.
  citation: >-
    after Ajay N. Jain and Alex H. Waibel, "Incremental Parsing by Modular Recurrent Connectionist
    Networks", Advances in Neural Information Processing Systems.
  limits: >-
    It reads up to 5,000 words at a time, and links phrases only within its reach. Only verbs get
    roles, each role once. Its phrases and clauses are derived by rule from dependency trees. The
    vocabulary holds the frequent words of the training data.
