extends: mcnam-unimorph
card:
  name: mcnam-swc
  summary: An MCNAM that names the lemma and the features of a Swahili word.
  language: swc
  license: cc-by-sa-3.0
  source: A sample of 100 lemmas, whose paradigms may be incomplete, from https://github.com/unimorph/swc,
    commit 02a2bdec0e5cb0dc93b6ef11db4d54a82c34b224. It has verbs only.
  credit: Wiktionary contributors; Jennifer White; UniMorph; Vylomova et al. (2020).
  examples:
  - walilipa
  - tutasoma
