# The paper's own configuration: three modules, trained on 200 clean sentences.
extends: parser-paper
model:
  init_args:
    clauses: {shared: false, units: 32}
    roles: {one_clause: true, units: 32}
data:
  init_args:
    sentences: 200
    held_out: 200
    noise: 0.0
    batch_size: 160
    like_paper: true
card:
  name: parser-1990
  summary: The incremental parser in its paper's own configuration, trained on a few clean sentences.
  limits: >-
    It is for studying the paper, and gets many new sentence patterns wrong. It gives a phrase a
    role only in its own clause. For the same grammar use parser-paper, and for real text parser-en.
