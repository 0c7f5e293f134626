# A search for your own table:
#   zoo search --config nas-table --data.path FILE --data.target COLUMN --output DIR
data:
  class_path: datamodules.tables.datamodule.TableDataModule
card:
  summary: A net whose architecture was found by evolution.
  citation: >-
    after Park, Shin and Yoo, "Evolutionary Neural Architecture Search (NAS) Using Chromosome
    Non-Disjunction for Korean Grammaticality Tasks", Applied Sciences, 2020.
  limits: >-
    It knows the categories of its training rows, which its vocabulary holds, and refuses a verdict
    that would rest on any other.
