extends: nas-korean
data:
  lengths: [2, 3, 4, 5, 6, 7, 8]
search:
  population: 24
  generations: 10
card:
  name: nas-korean-recurrent
  summary: An evolved recurrent net that judges the order of any number of Korean phrases.
  limits: >-
    It reads up to 200 of NP, VP, PP, AP, AdvP, CP and AuxP, was trained on 2 to 8, and knows only
    that grammar.
  examples: [NP VP, AdvP AP NP CP PP VP AuxP, NP VP PP]
