"""The LightningModules of the parser for real text."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from zoo import load
from zoo.io.errors import ZooError, at_most, did_you_mean
from zoo.parser.assembly import Parser
from zoo.parser.module import ParsingModel, Subnet
from zoo.parser.real.codec import FEATURES, MAX_LOOKAHEAD, Batch, OpenVocabulary, learn_vocabulary
from zoo.parser.real.interclause import ClausesNetwork, InterclauseNetwork
from zoo.parser.real.invention import draw_words
from zoo.parser.real.losses import feature_drift, network_loss
from zoo.parser.real.network import Network
from zoo.parser.real.phrase import PhraseNetwork
from zoo.parser.real.pipeline import TreebankPipeline
from zoo.parser.real.roles import RolesNetwork
from zoo.parser.real.structure import StructureNetwork
from zoo.parser.real.vectors import distil
from zoo.runtime.hidden_units import MAX_UNITS
from zoo.tasks.corpus import Corpus
from zoo.tasks.parsing.scores import Row

Settings = dict[str, Any] | None
MAX_LAYERS = MAX_FORESIGHT = 16
WORD_LEVEL_DEFAULTS = {"features": FEATURES, "vectors": None, "vector_size": 128, "like": None}


class _ForTreebanks(ParsingModel):
    word_level_class = OpenVocabulary
    pipeline_class = TreebankPipeline
    word_level: OpenVocabulary

    def new_word_level(self, corpus: Corpus) -> OpenVocabulary:
        settings: dict[str, Any] = WORD_LEVEL_DEFAULTS | (self.hparams["word_level"] or {})
        for key in settings.keys() - WORD_LEVEL_DEFAULTS:
            hint = did_you_mean(key, WORD_LEVEL_DEFAULTS)
            raise ZooError(f"word_level has no setting {key!r}.{hint}")
        if (name := settings["like"]) is not None:
            if not isinstance(lender := load(str(name)), _ForTreebanks):
                raise ZooError(f"{name} is no treebank parser, so it has no Word level to lend.")
            return lender.word_level
        if not (isinstance(features := settings["features"], int) and features > 0):
            raise ZooError(f"word_level.features must be 1 or more, not {features}.")
        vocabulary = learn_vocabulary(corpus, features)
        if not settings["vectors"]:
            return OpenVocabulary(vocabulary)
        pieces, vectors = distil(settings["vectors"], settings["vector_size"])
        vocabulary |= {"pieces": " ".join(pieces), "vector_size": settings["vector_size"]}
        word_level = OpenVocabulary(vocabulary)
        word_level.tables["vectors"] = vectors.numpy()
        return word_level

    def make_up(self, rows: Sequence[Row], rng: np.random.Generator) -> list[Row]:
        count = sum(len(row["words"]) for row in rows)
        words = iter(draw_words(self.word_level.vocabulary, count, rng))
        return [{**row, "words": list(islice(words, len(row["words"])))} for row in rows]

    def suggested_epochs(self, corpus: Corpus) -> int:
        words = sum(map(len, corpus.rows("train")["words"]))
        epochs = int(np.clip(round(60 * (20_000 / words) ** 0.45), 4, 100))
        return max(2, epochs // 3) if self.rehearses else epochs

    def description(self) -> dict[str, Any]:
        description = super().description()
        # These may name folders, and the vocabulary now holds all that they gave.
        description["hyperparameters"]["word_level"] = None
        return description


class TreebankSubnet(_ForTreebanks, Subnet):
    """A subnet for real text.

    Args:
        units: LSTM units in a layer. By default, as suits the level; so too the next four.
        layers: LSTM layers.
        embedding: The size of the learned features of spelling.
        width: Units that join the LSTM's output at a word with that at the next words.
        pair_units: Hidden units for each pair of phrases.
        lookahead: How many later words can change what it makes of a word.
        reach: How many phrases a link can span, backwards and forwards.
        dropout: The share of units silenced in training.
        tag_weight: The weight of a second task, naming each word's class and relation.
        lr: The peak learning rate.
        weight_decay: AdamW's weight decay.
        word_level: `features`, how many features of spelling to keep; `vectors`, a BERT-like model
            to distil word vectors from, with their `vector_size`; or `like`, a parser whose Word
            level to use.
        seed: Seeds the weights and the noise.
        vocabulary: Built from the training data.
        rehearsal: In fine-tuning, how much it weighs to keep the old. With 0, it may be forgotten.
        foresight: How many later phrases can change what it makes of a phrase.
        muon: Whether its matrices take Muon's steps, which pay in batches of a thousand words.
    """

    sizes: ClassVar[dict[str, int]]
    network: Network

    def __init__(
        self,
        units: int | None = None,
        layers: int | None = None,
        embedding: int | None = None,
        width: int | None = None,
        pair_units: int | None = None,
        lookahead: int = 3,
        reach: list[int] | None = None,
        dropout: float = 0.3,
        tag_weight: float = 0.1,
        lr: float = 4e-3,
        weight_decay: float = 0.1,
        word_level: Settings = None,
        seed: int = 0,
        vocabulary: Settings = None,
        rehearsal: float = 1.0,
        foresight: int = 0,
        muon: bool = False,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        for name, default in {**self.sizes, "reach": [24, 16]}.items():
            self.hparams[name] = default if self.hparams[name] is None else self.hparams[name]
        self.require(positive=[*self.sizes, "lr"], shares=["dropout", "weight_decay"])
        at_most(MAX_LAYERS, self.hparams["layers"], "layers")
        if not 0 <= lookahead <= MAX_LOOKAHEAD:
            raise ZooError(f"lookahead must be from 0 to {MAX_LOOKAHEAD}, not {lookahead}.")
        if not 0 <= foresight <= MAX_FORESIGHT:
            raise ZooError(f"foresight must be from 0 to {MAX_FORESIGHT}, not {foresight}.")
        if len(reach := self.hparams["reach"]) != 2 or not all(
            isinstance(phrases, int) and 2 <= phrases <= 100 for phrases in reach
        ):
            raise ZooError(f"reach must be two whole numbers from 2 to 100, not {reach}.")
        self.restore()

    def build(self, vocabulary: dict[str, Any]) -> nn.Module:
        at_most(MAX_UNITS, vocabulary["vector_size"], "numbers in a word vector")
        return self.network_class(vocabulary, self.hparams)

    def weight_groups(self, rehearses: bool) -> list[dict[str, Any]]:
        weights = self.trained_weights()
        if rehearses or not self.hparams["muon"]:  # its steps would move every weight
            return [{"params": weights, "muon": False}]
        layers = (m for m in self.network.modules() if isinstance(m, nn.Linear | nn.LSTM))
        of_layers = {weight for layer in layers for weight in layer.parameters()}
        # The rows of a table are looked up rather than multiplied, and so keep Adam's steps.
        return [
            {"params": [w for w in weights if (w in of_layers) == is_layer], "muon": is_layer}
            for is_layer in (False, True)
        ]

    def loss(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        return network_loss(self.network, batch, self.hparams, rng)

    def drift(self, batch: Batch, teacher: Any, teachers_batch: Batch) -> Tensor:
        return feature_drift(self.network, batch, teacher.network, teachers_batch)


def _sizes(units: int, layers: int, embedding: int, width: int, pair_units: int) -> dict[str, int]:
    return locals()


class TreebankPhrase(TreebankSubnet):
    network_class = PhraseNetwork
    kind, levels, sizes = "parser-treebank-phrase", ("phrase",), _sizes(128, 1, 32, 128, 1)


class TreebankStructure(TreebankSubnet):
    network_class = StructureNetwork
    kind, levels, sizes = "parser-treebank-structure", ("structure",), _sizes(96, 1, 24, 96, 64)


class TreebankRoles(TreebankSubnet):
    network_class = RolesNetwork
    kind, levels, sizes = "parser-treebank-roles", ("roles",), _sizes(160, 1, 40, 160, 96)


class TreebankInterclause(TreebankSubnet):
    network_class = InterclauseNetwork
    kind, levels, sizes = "parser-treebank-interclause", ("interclause",), _sizes(96, 1, 24, 96, 48)


class TreebankClauses(TreebankSubnet):
    network_class = ClausesNetwork
    kind, levels = "parser-treebank-clauses", ("structure", "interclause")
    sizes = _sizes(128, 1, 32, 128, 64)


class TreebankParser(_ForTreebanks, Parser):
    """The four subnets for real text. Each argument holds one subnet's settings.

    Args:
        phrase: For the Phrase subnet.
        structure: For the Clause Structure subnet.
        roles: For the Roles subnet.
        interclause: For the Interclause subnet.
        clauses: If given, for one module in the place of `structure` and `interclause`.
        word_level: As for a subnet.
        seed: Seeds the subnets that have no seed of their own.
        vocabulary: Built from the training data.
        rehearsal: In fine-tuning, how much it weighs to keep the old. With 0, it may be forgotten.
    """

    kind = "parser-treebank"
    subnet_classes = TreebankSubnet.__subclasses__()

    def __init__(
        self,
        phrase: Settings = None,
        structure: Settings = None,
        roles: Settings = None,
        interclause: Settings = None,
        clauses: Settings = None,
        word_level: Settings = None,
        seed: int = 0,
        vocabulary: Settings = None,
        rehearsal: float = 1.0,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.make_parts()

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        """Adds new spellings, tags and roles. A subnet alone adds none, to fit its parser still."""
        super().prepare_fine_tuning(corpus)
        learned, known = self.state_dict(), len(self.hparams["vocabulary"]["features"])
        self.install(self.word_level.extended(corpus))
        self.copy_old_weights(learned)
        for subnet in self.subnets():  # a new feature starts as an unknown one, which is row 0
            table = subnet.get_parameter("network.reader.table").data
            table[1 + known :] = table[0]
