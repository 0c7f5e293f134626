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

# The figures that each study draws, so that a file in their way is noticed before it runs.
FIGURES = {
    "mcnam-rules": ["figure-2", "figure-2-plain", "learning-curves", "learning-curves-plain"],
    "mcnam-sharing": ["sharing", "sharing-plain"],
    "mcnam-adaptive": ["assignments", "assignments-plain"],
    "mcnam-beyond": ["accuracy", "learning-curves"],
    "mcnam-self-organising": ["assignments", "assignments-plain"],
    "mcnam-lesions": ["lesions", "lesions-plain"],
    "parser-dynamics": ["figure-3", "figure-4"],
    "parser-generalisation": ["generalisation"],
    "parser-noise": ["training-sentences", "new-sentences"],
    "nas-paper": ["figure-2", "figure-3", "figure-4", "figure-5"],
    "nas-ablation": ["ablation"],
    "nas-recurrent": ["lengths", "found"],
}
