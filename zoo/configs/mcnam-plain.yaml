# The paper's V2 under plain backpropagation, without our faster learner's additions.
extends: mcnam-paper
model:
  init_args:
    flat_spot: 0.0
    update_after: phone
