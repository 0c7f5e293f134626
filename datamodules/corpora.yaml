# The named corpora, but for the generated languages, which follow from artificial/rules.yaml.
parser-grammar:
  package: grammar
  summary: English sentences and their parses, from the paper parser's grammar
word-order-korean:
  package: word_order
  summary: Orders of four Korean phrases
word-order-english:
  package: word_order
  summary: Orders of four English phrases
  settings: {language: english}
word-order-korean-lengths:
  package: word_order
  summary: Orders of two to eight Korean phrases
  settings: {lengths: [2, 3, 4, 5, 6, 7, 8]}
word-order-english-lengths:
  package: word_order
  summary: Orders of two to eight English phrases
  settings: {language: english, lengths: [2, 3, 4, 5, 6, 7, 8]}

unimorph-deu:
  package: unimorph
  summary: German inflection tables
  repos: {sigmorphon2020/task0-data: 0d24b945ac96e08aa5a2f0080fa4de465f91b40a}
  files:
    train:
      - DEVELOPMENT-LANGUAGES/germanic/deu.trn
      - DEVELOPMENT-LANGUAGES/germanic/deu.dev
      - GOLD-TEST/deu.tst
  language: de
  license: cc-by-sa-3.0
  credit: >-
    Wiktionary contributors; UniMorph; Vylomova et al. (2020).
unimorph-fin:
  package: unimorph
  summary: Finnish inflection tables
  repos: {sigmorphon2020/task0-data: 0d24b945ac96e08aa5a2f0080fa4de465f91b40a}
  files:
    train:
      - DEVELOPMENT-LANGUAGES/uralic/fin.trn
      - DEVELOPMENT-LANGUAGES/uralic/fin.dev
      - GOLD-TEST/fin.tst
  language: fi
  license: cc-by-sa-3.0
  credit: >-
    UniMorph, from Wikipedia; Vylomova et al. (2020).
unimorph-gle:
  package: unimorph
  summary: Irish inflection tables
  repos: {unimorph/gle: efdca3ead351c804224b97336c3bcef8c78b6015}
  files: {train: [gle]}
  language: ga
  license: cc-by-sa-3.0
  credit: >-
    UniMorph, from Wikipedia.
unimorph-heb:
  package: unimorph
  summary: Unvocalised Hebrew inflection tables
  repos: {unimorph/heb: b2bff12338caa1922e6aeea128c617730f93d334}
  files: {train: [heb]}
  language: he
  license: cc-by-sa-3.0
  credit: >-
    Wiktionary contributors; Omer Goldman; UniMorph; Pimentel, Ryskina et al. (2021).
unimorph-ind:
  package: unimorph
  summary: Indonesian inflection tables
  repos: {unimorph/ind: 4663cf3b8127fb85cb7e8a0c1a4f07e96103fe34}
  files: {train: [ind]}
  language: id
  license: cc-by-sa-3.0
  credit: >-
    Indonesian Wikipedia and KBBI; Clara Vania, Totok Suhardijanto and Zahroh Nuriah; UniMorph.
unimorph-nav:
  package: unimorph
  summary: Navajo inflection tables
  repos: {unimorph/nav: 7ca00e86d03bbd3aaedd5291c53b3813ef521832}
  files: {train: [nav]}
  language: nv
  license: cc-by-sa-3.0
  credit: >-
    UniMorph, from Wikipedia and Wiktionary.
unimorph-swc:
  package: unimorph
  summary: Swahili inflection tables
  repos: {unimorph/swc: 02a2bdec0e5cb0dc93b6ef11db4d54a82c34b224}
  files: {train: [swc]}
  language: swc
  license: cc-by-sa-3.0
  credit: >-
    Wiktionary contributors; Jennifer White; UniMorph; Vylomova et al. (2020).
unimorph-tgl:
  package: unimorph
  summary: Tagalog inflection tables
  repos: {unimorph/tgl: 799d79de338d1370ebfbeabb9823a0e8f86a2b6a}
  files: {train: [tgl]}
  language: tl
  license: cc-by-sa-3.0
  credit: >-
    Center for Southeast Asian Studies, NIU; Jennifer White; UniMorph; Vylomova et al. (2020).

propbank-en:
  package: treebank
  summary: The English Web Treebank, joined to PropBank's roles
  repos:
    UniversalDependencies/UD_English-EWT: 15d613d8447b3478787d4c278730a1e48a945efb
    propbank/propbank-release: 4abade0b53ce4a181e1d98b3518101c1a44d395a
  conversion: propbank
  tested_on: dev
  language: en
  license: cc-by-sa-4.0
  credit: >-
    Natalia Silveira, Timothy Dozat, Christopher Manning, Sebastian Schuster, Ethan Chi, John Bauer,
    Miriam Connor, Marie-Catherine de Marneffe, Nathan Schneider, Sam Bowman, Hanzhi Zhu and Daniel
    Galbraith (annotations © 2013-2021 The Board of Trustees of The Leland Stanford Junior
    University); the PropBank project.
propbank-frames:
  package: text
  summary: The example sentences of PropBank's frame files
  repos: {propbank/propbank-frames: c66e0ccf28b53f00051b187db83e937b5bee2e32}
  files: {train: [frames/*.xml]}
  conversion: tar
  language: en
  license: cc-by-sa-4.0
  credit: >-
    The PropBank project (Palmer, Gildea and Kingsbury, 2005).
tatoeba-en:
  package: text
  summary: The everyday English sentences of Tatoeba's test sets
  repos: {facebookresearch/LASER: 74bc6ae7ffb7cba670fe0f428d0ede9f666fb821}
  files: {train: [data/tatoeba/v1/*.eng]}
  conversion: lines
  language: en
  license: cc-by-2.0
  credit: >-
    The contributors of Tatoeba (https://tatoeba.org), under CC BY 2.0 FR; selected by Artetxe and
    Schwenk (2018).
ud-en-atis:
  package: treebank
  summary: The Atis treebank of spoken flight queries
  repos: {UniversalDependencies/UD_English-Atis: d1b43fe134cae17f65147e69accdf57c521d8af8}
  files: {train: [en_atis-ud-train.conllu], dev: [en_atis-ud-dev.conllu]}
  tested_on: dev
  language: en
  license: cc-by-sa-4.0
  credit: >-
    Aslı Kuzgun, Neslihan Cesur and Olcay Taner Yıldız.
ud-en-childes:
  package: treebank
  summary: The CHILDES treebank of speech between children and adults
  repos: {UniversalDependencies/UD_English-CHILDES: 1036d3e0348f4a3c867d2951ecc9228c0ca9095f}
  files: {train: [en_childes-ud-train.conllu], dev: [en_childes-ud-dev.conllu]}
  tested_on: dev
  language: en
  license: cc-by-sa-4.0
  credit: >-
    Xiulin Yang, Zhuoxuan Ju, Lanni Bu, Zoey Liu and Nathan Schneider (2025); transcripts from
    CHILDES (TalkBank).
ud-fr:
  package: treebank
  summary: The Rhapsodie treebank of spoken French
  repos: {UniversalDependencies/UD_French-Rhapsodie: e638b8136977e5ddd9c49ac0b99cc56b7216db33}
  files: {train: [fr_rhapsodie-ud-train.conllu], dev: [fr_rhapsodie-ud-dev.conllu]}
  tested_on: dev
  language: fr
  license: cc-by-sa-4.0
  credit: >-
    Kim Gerdes, Sylvain Kahane, Mariam Nakhlé, Chunxiao Yan, Aline Etienne and Marine Courtin;
    converted from the Rhapsodie treebank.
ud-fr-mixed:
  package: treebank
  summary: Spoken and written French, from Rhapsodie, ParisStories, PUD and GSD's development file
  repos:
    UniversalDependencies/UD_French-Rhapsodie: e638b8136977e5ddd9c49ac0b99cc56b7216db33
    UniversalDependencies/UD_French-ParisStories: c549ab63a3ac2af92ad9e87fff2b4f45742f2d42
    UniversalDependencies/UD_French-PUD: c245786cfb3020d43bcfc96215ae531a1b07bcbc
    UniversalDependencies/UD_French-GSD: 830e2782304af08b3cc1c9250475343e04274d81
  files:
    train:
      - fr_rhapsodie-ud-train.conllu
      - fr_rhapsodie-ud-dev.conllu
      - UniversalDependencies/UD_French-ParisStories:fr_parisstories-ud-train.conllu
      - UniversalDependencies/UD_French-PUD:fr_pud-ud-test.conllu
      - UniversalDependencies/UD_French-GSD:fr_gsd-ud-dev.conllu
  language: fr
  license: cc-by-sa-4.0
  credit: >-
    Rhapsodie: Kim Gerdes, Sylvain Kahane, Mariam Nakhlé, Chunxiao Yan, Aline Etienne and Marine
    Courtin. ParisStories: Kim Gerdes, Sylvain Kahane and Menel Mahamdi. GSD: Marie-Catherine de
    Marneffe, Bruno Guillaume, Ryan McDonald, Alane Suhr, Joakim Nivre, Matias Grioni, Carly
    Dickerson and Guy Perrier. PUD, under CC BY-SA 3.0: Hans Uszkoreit, Vivien Macketanz, Aljoscha
    Burchardt, Kim Harris, Katrin Marheinecke, Slav Petrov, Tolga Kayadelen, Mohammed Attia, Ali
    Elkahky, Zhuoran Yu, Emily Pitler, Saran Lertpradit, Jana Strnadová, Gauthier Caron, Martin
    Popel, Daniel Zeman, Marie-Catherine de Marneffe and Bruno Guillaume.
ud-ko:
  package: treebank
  summary: The Korean GSD treebank, release 2.10
  repos: {UniversalDependencies/UD_Korean-GSD: 95c092e9c9ae5cafd1710d293df1cb5a5146e326}
  files: {train: [ko_gsd-ud-train.conllu], dev: [ko_gsd-ud-dev.conllu]}
  tested_on: dev
  language: ko
  license: cc-by-sa-4.0
  credit: >-
    Ryan McDonald, Joakim Nivre, Daniel Zeman, Jinho Choi, Na-Rae Han, Jena Hwang and Jayeol Chun;
    McDonald et al. (ACL 2013), Chun et al. (LREC 2018).

mega-acceptability:
  package: tables
  summary: MegaAcceptability 1.2, labelled 1 where native speakers' mean rating is above 4 of 7
  settings: {target: label, features: [verb, frame], ratings: mean_rating}
  repos: {MegaAttitude/megaattitude.github.io: d4f8450b07a056f30a794b03be840259c5aba031}
  files: {train: [projects/mega-acceptability/mega-acceptability-v1.zip]}
  conversion: ratings
  language: en
  license: cc-by-sa-4.0
  credit: >-
    Aaron Steven White and Kyle Rawlins, "A computational model of S-selection", SALT 26, 2016, and
    "Frequency, acceptability, and selection: A case study of clause-embedding", Glossa, 2020.
