extends: nas-table
data:
  target: label
  features: [verb, frame]
search:
  generations: 30
  size_cost: 0.001
card:
  name: nas-acceptability
  summary: An evolved net that judges whether an English verb is acceptable in a frame.
  language: en
  license: cc-by-sa-4.0
  source: >-
    A seeded subset of MegaAcceptability 1.2 (https://github.com/MegaAttitude/megaattitude.github.io,
    commit d4f8450b07a056f30a794b03be840259c5aba031). The label is 1 where the native speakers' mean
    rating is above 4 of 7.
  credit: >-
    Aaron Steven White and Kyle Rawlins, "A computational model of S-selection", SALT 26, 2016, and
    "Frequency, acceptability, and selection: A case study of clause-embedding", Glossa, 2020.
  limits: It knows 1,000 verbs and 50 frames, and takes any other for no evidence.
  examples:
  - {verb: think, frame: NP Ved that S}
  - {verb: think, frame: NP Ved NP to NP}
