"""The papers' experiments, and ours beyond them. Each module here defines a `STUDY`."""

STUDIES = {
    "mcnam-rules": "zoo.studies.mcnam.rules",
    "mcnam-sharing": "zoo.studies.mcnam.sharing",
    "mcnam-adaptive": "zoo.studies.mcnam.adaptive",
    "mcnam-beyond": "zoo.studies.mcnam.beyond",
    "mcnam-self-organising": "zoo.studies.mcnam.self_organising",
    "mcnam-lesions": "zoo.studies.mcnam.lesions",
    "parser-dynamics": "zoo.studies.parser.dynamics",
    "parser-generalisation": "zoo.studies.parser.generalisation",
    "parser-noise": "zoo.studies.parser.noise",
    "nas-paper": "zoo.studies.nas.paper",
    "nas-ablation": "zoo.studies.nas.ablation",
    "nas-recurrent": "zoo.studies.nas.recurrent",
}
