# The paper's settings. It does not give R, the optimiser or the length of training.
extends: nas-korean
search:
  population: 50
  generations: 30
  start: {layers: [{units: 5, activation: relu}], lr: 0.01}
  mutation: 0.05
  cross_over: 0.05
  non_disjunction: 0.1
  fitness: paper
  size_cost: 0.01
  training_genes: false
  loss: mse
  annealed: false
  steps: 400
  batch_size: 128
  folds: 1
card:
  name: nas-paper
