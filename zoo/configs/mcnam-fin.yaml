extends: mcnam-unimorph
card:
  name: mcnam-fin
  summary: An MCNAM that names the lemma and the features of a Finnish word.
  language: fi
  license: cc-by-sa-3.0
  source: A sample of 1,000 lemmas, whose paradigms may be incomplete, from https://github.com/sigmorphon2020/task0-data,
    commit 0d24b945ac96e08aa5a2f0080fa4de465f91b40a (fin.trn, fin.dev and fin.tst).
  credit: UniMorph, from Wikipedia; Vylomova et al. (2020).
  examples:
  - linjassa
  - talossa
