extends: nas-table
corpus: mega-acceptability
data:
  target: label
  features: [verb, frame]
  ratings: mean_rating
search:
  generations: 20
  steps: 1500
  size_cost: 0.001
card:
  name: nas-acceptability
  classes: [Unacceptable, Acceptable]
  summary: An evolved net that judges whether an English verb is acceptable in a frame.
  limits: It knows 1,000 verbs and 50 frames, and refuses a verdict that would rest on any other.
  examples:
  - {verb: think, frame: NP Ved that S}
  - {verb: think, frame: NP Ved NP to NP}
