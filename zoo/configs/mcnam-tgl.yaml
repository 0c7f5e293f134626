extends: mcnam-unimorph
card:
  name: mcnam-tgl
  summary: An MCNAM that names the lemma and the features of a Tagalog word.
  language: tl
  license: cc-by-sa-3.0
  source: A sample of 344 lemmas, whose paradigms may be incomplete, from https://github.com/unimorph/tgl,
    commit 799d79de338d1370ebfbeabb9823a0e8f86a2b6a. It has verbs only.
  credit: Center for Southeast Asian Studies, NIU; Jennifer White; UniMorph; Vylomova et al. (2020).
  examples:
  - sumulat
  - nagluluto
