extends: mcnam-unimorph
card:
  name: mcnam-ind
  summary: An MCNAM that names the lemma and the features of an Indonesian word.
  language: id
  license: cc-by-sa-3.0
  source: A sample of 1,000 lemmas, whose paradigms may be incomplete, from https://github.com/unimorph/ind,
    commit 4663cf3b8127fb85cb7e8a0c1a4f07e96103fe34.
  credit: Indonesian Wikipedia and KBBI; Clara Vania, Totok Suhardijanto and Zahroh Nuriah; UniMorph.
  examples:
  - membaca
  - rumahnya
