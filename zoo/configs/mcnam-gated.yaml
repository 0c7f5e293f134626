# The recipe that learns every built-in rule, reduplication included. Set --data.rules.
extends: mcnam-paper
model:
  class_path: zoo.mcnam.GatedLearner
