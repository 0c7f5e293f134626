"""MCNAM for real languages, as a LightningModule."""

import math
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, ClassVar
from unicodedata import combining, normalize

import numpy as np
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from torch import Tensor

from zoo.io.errors import ZooError
from zoo.mcnam.module import MCNAM, Activations, OutputUnits
from zoo.mcnam.real import objective, recall
from zoo.mcnam.real.candidates import mark_right
from zoo.mcnam.real.codec import AnalyserCodec
from zoo.mcnam.real.encoding import Examples, Targets, Words
from zoo.mcnam.real.evidence import Evidence
from zoo.mcnam.real.lexicon import EMPTY
from zoo.mcnam.real.network import AnalyserNetwork
from zoo.mcnam.real.objective import Noise
from zoo.mcnam.real.rehearsal import Rehearsal
from zoo.mcnam.real.reranker import Reranker
from zoo.mcnam.real.vocabulary import Vocabulary, build_vocabulary, check_room
from zoo.mcnam.wiring import ModuleSpec
from zoo.runtime.threads import one_core_each
from zoo.tasks import Rows, count_rows, select_rows
from zoo.tasks.corpus import SPLITS, Corpus
from zoo.tasks.morphology.results import Word
from zoo.tasks.morphology.scores import Gold, GoldBatch, GoldForms, gold_analyses

V2_MODULES = [
    {"cell": "lstm", "units": 32, "backward": True, "tasks": ["root"]},
    {"cell": "lstm", "units": 32, "backward": True, "tasks": ["inflection"]},
]
DIVERGED = 1e6  # a loss far above that of any guess
CELLS_KEY = "paradigms.cells"
SHARED_RATE, ROOT_CLASS_RATE = 0.1, 20  # in fine-tuning, as multiples of the learning rate
NEW_ROWS_WEIGHT = 0.1  # of a batch of new rows, beside a rehearsed batch
LEAST_TO_RECALIBRATE = 500  # fewer held-out forms would only spoil an earlier calibration


class Analyser(MCNAM):
    """Names a word's lemma, known or new, and its features.

    Args:
        modules: The hidden modules, each with `units`, `cell`, `backward` and `tasks`. The
            default is V2: one module for the root, and one for the inflections and the spelling.
            A single module without `tasks` is V1.
        adaptive: Learn the gates between modules and tasks.
        letter_units: The size of a letter's embedding.
        script_units: The size of an edit script's embedding.
        bundle_units: The hidden units that bind a lemma to its bundles.
        dropout: The share of hidden units silenced in training.
        noise: The share of a stem's letters changed in training.
        lr: The peak learning rate.
        weight_decay: AdamW's weight decay.
        seed: Seeds the weights and the noise.
        vocabulary: Built from the training rows when fitting starts.
    """

    kind = "mcnam-analyser"
    stored_prefixes: ClassVar[dict[str, str]] = {"network.reranker.": "arbiter."}
    network_class: ClassVar[type[AnalyserNetwork]] = AnalyserNetwork
    network: AnalyserNetwork

    def __init__(
        self,
        modules: list[dict[str, Any]] | None = None,
        adaptive: bool = False,
        letter_units: int = 16,
        script_units: int = 32,
        bundle_units: int = 64,
        dropout: float = 0.1,
        noise: float = 0.1,
        lr: float = 0.01,
        weight_decay: float = 0.12,
        seed: int = 0,
        vocabulary: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        modules = V2_MODULES if modules is None else modules
        self.save_hyperparameters(logger=False)
        self.require(
            positive=["letter_units", "script_units", "bundle_units", "lr"],
            shares=["dropout", "noise"],
        )
        self._modules_wanted = ModuleSpec.parse_all(modules)
        self._built_for: tuple[str, int] | None = None
        self._rehearsal: Rehearsal | None = None  # only in fine-tuning
        self._first_reranker = Reranker().state_dict()  # where each calibration starts
        self._held_out: Gold = {}
        self._calibrated: tuple[object, Reranker] | None = None
        self._resumed_reranker: dict[str, Tensor] | None = None
        self._noise: Noise | None = None
        self.register_state_dict_post_hook(_store_cells)
        self.register_load_state_dict_pre_hook(_load_cells)
        if vocabulary is not None:
            self._build(vocabulary)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.codec.vocabulary

    def _build(self, entries: dict[str, Any]) -> None:
        self.hparams["vocabulary"], self.codec = entries, AnalyserCodec(entries)
        names = ("adaptive", "letter_units", "script_units", "bundle_units", "dropout", "seed")
        settings = (self.hparams[name] for name in names)
        self.network = self.network_class(self.vocabulary, self._modules_wanted, *settings)

    def build_for(self, corpus: Corpus) -> None:
        """Makes room for the rows' new letters, lemmas and tags, and keeps what was learned."""
        rows = corpus.rows("train")
        if self._built_for == (corpus.fingerprint, count_rows(rows)):
            return
        entries = build_vocabulary(rows, self.hparams["vocabulary"])
        check_room(corpus.rows(*SPLITS), entries)  # a later phase may train on them all
        learned, old = self.state_dict(), getattr(self, "network", None)
        self._build(entries)
        if old is not None:
            self.core.layers = old.core.layers  # with any hooks and changes of the user's
            for name, weight in old.named_parameters():
                self.network.get_parameter(name).requires_grad_(weight.requires_grad)
        self.copy_old_weights(learned)
        if self._rehearsal is not None:
            self._rehearsal.make_way_for(rows, self.codec)
        self._built_for = corpus.fingerprint, count_rows(rows)

    def encode(self, rows: Rows, split: str) -> Examples | GoldForms:
        return Examples(self.vocabulary, rows) if split == "train" else GoldForms(rows)

    # Training.

    @property
    def monitor(self) -> str | None:  # type: ignore[override]
        """Fine-tuning never stops early, since its validation rows say nothing of what is kept."""
        return "val_gold_probability" if self._rehearsal is None else None

    def suggested_epochs(self, corpus: Corpus) -> int:
        forms = len(set(corpus.rows("train")["form"]))
        return min(150, max(5, round(20 * math.sqrt(17_000 / forms))))

    def make_optimizer(self) -> torch.optim.Optimizer:
        lr, decay, network = self.hparams["lr"], self.hparams["weight_decay"], self.network
        groups: list[dict[str, Any]] = [{"params": list(self.parameters())}]
        if self._rehearsal is not None:
            # A new lemma's weights start from nothing, and what all lemmas share should stay put.
            roots = [network.root.weight, network.root.bias]
            of_lemmas = {*roots, network.root_class}
            shared = [weight for weight in self.parameters() if weight not in of_lemmas]
            groups = [
                {"params": shared, "lr": lr * SHARED_RATE},
                {"params": roots},
                {"params": [network.root_class], "lr": lr * ROOT_CLASS_RATE, "weight_decay": 0},
            ]
        return torch.optim.AdamW(
            groups, lr, (0.9, 0.98), weight_decay=decay, fused=self.can_fuse_optimizer
        )

    def training_step(self, batch: tuple[Words[Any], Targets[Any]], batch_idx: int) -> Tensor:
        entropy = [self.hparams["seed"], self.current_epoch, batch_idx]
        if batch_idx == 0 or self._noise is None:
            seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
            self._noise = Noise(seed, self.device)
        self.codec.paradigms.note(*batch)
        old = self._rehearsal.draw(entropy) if self._rehearsal else None
        loss = self._loss(*batch, self._noise, is_partial=old is not None)
        if old is not None:
            loss = NEW_ROWS_WEIGHT * loss + self._loss(*old, self._noise)
        if not loss < DIVERGED:
            raise ZooError(f"Training diverged in epoch {self.current_epoch + 1}. Lower lr.")
        self.log_loss(loss, len(batch[1].roots))
        return loss

    def _loss(
        self, words: Words[Any], targets: Targets[Any], noise: Noise, is_partial: bool = False
    ) -> Tensor:
        # A DataModule gives every process the whole batch. A user's DataLoader is already divided.
        share = (self.global_rank, self.trainer.world_size) if self.corpus else (0, 1)
        batch = Words(*self._tensors(words)), Targets(*self._tensors(targets))
        return objective.loss(
            self.network, *batch, self.hparams["noise"], noise, *share, is_partial
        )

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        if self.corpus is None and self.trainer.world_size > 1:  # each has noted its own rows
            cells = torch.from_numpy(self.codec.paradigms.cells).to(self.device, torch.int32)
            self.codec.paradigms.cells[:] = self.trainer.strategy.reduce(cells, None, "max").cpu()

    # Fine-tuning.

    def prepare_fine_tuning(self, corpus: Corpus) -> None:
        self._rehearsal = Rehearsal(self.codec, self.predict, self.hparams["seed"])
        self._first_reranker, self._built_for = deepcopy(self.network.reranker.state_dict()), None

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # The lemmas' classes move fast, so those of lemmas without new rows must not move at all.
        if self._rehearsal is not None and (slope := self.network.root_class.grad) is not None:
            slope *= torch.from_numpy(self._rehearsal.is_taught).to(slope)[:, None]

    def kept_scores(self) -> dict[str, float]:
        if self._rehearsal is None or not self._rehearsal.probes:
            return {}
        scores = self.score(self._rehearsal.probes)
        return {"kept_accuracy": scores["accuracy"], "kept_forms": scores["forms"]}

    def unseen(self, rows: Rows) -> Rows:
        forms = self._unseen(gold_analyses(rows))
        return select_rows(rows, [row for row, form in enumerate(rows["form"]) if form in forms])

    def _unseen(self, gold: Gold) -> Gold:
        """A form counts as seen if training filled the paradigm cell of any of its analyses."""
        vocabulary, fold = self.vocabulary, self.vocabulary.orthography.fold
        cells, bundles = self.codec.paradigms.cells, vocabulary.bundle_numbers
        seen = {
            fold(form)
            for form, analyses in gold.items()
            for lemma, tags in analyses
            if tags in bundles
            and cells[1 + vocabulary.roots.get(fold(lemma), -1), bundles[tags]] != EMPTY
        }
        return {form: analyses for form, analyses in gold.items() if fold(form) not in seen}

    # Calibrating. While training runs, the model's own reranker stays as it is and only checkpoints
    # get a calibrated one, so that saving has no bearing on the validation scores.

    def calibrate(self, rows: Rows) -> None:
        """Fits the reranker to rows that the modules were not trained on."""
        self.network.reranker = self._fitted_reranker(gold_analyses(rows))

    def on_fit_start(self) -> None:
        self._held_out = gold_analyses(self.corpus.rows("validation")) if self.corpus else {}
        self._calibrated = self._noise = None

    def on_train_start(self) -> None:
        super().on_train_start()
        if self.trainer.ckpt_path and self._resumed_reranker:
            self.network.reranker.load_state_dict(self._resumed_reranker)

    def validation_step(self, batch: GoldBatch) -> None:
        super().validation_step(batch)
        if self.corpus is None and self.trainer.state.fn == "fit":
            self._held_out.update({form: self._gold[form] for form in batch.gold})

    def on_fit_end(self) -> None:
        self.network.reranker, self._held_out = self._calibrated_reranker(), {}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        trainer = self.trainer
        # The recipe saves every few seconds, only to resume from. Its last one is calibrated.
        is_last = trainer.should_stop or self.current_epoch + 1 == trainer.max_epochs
        has_saver = any(
            isinstance(saver, ModelCheckpoint) for saver in trainer.checkpoint_callbacks
        )
        if self._held_out and (is_last or has_saver or "run" not in checkpoint):
            checkpoint["training_reranker"] = self.network.reranker.state_dict()
            prefix = self.stored_prefixes["network.reranker."]
            checkpoint["state_dict"].update(self._calibrated_reranker().state_dict(prefix=prefix))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._resumed_reranker = checkpoint.get("training_reranker")
        # Before 0.4, fine-tuning had one group of weights. Such a run goes on with new moments.
        if self._rehearsal is not None and "corpus" not in checkpoint:
            checkpoint["optimizer_states"] = []

    def _calibrated_reranker(self) -> Reranker:
        moment = self.global_step, len(self._held_out)
        if self._calibrated is None or self._calibrated[0] != moment:
            # A model that came trained may have seen some of this corpus's held-out rows.
            gold = self._held_out if self._rehearsal is None else self._unseen(self._held_out)
            self._calibrated = moment, self._fitted_reranker(gold)
        return self._calibrated[1]

    def _fitted_reranker(self, gold: Gold) -> Reranker:
        if self._rehearsal is not None and len(gold) < LEAST_TO_RECALIBRATE:
            return self.network.reranker
        screened, answers = self.codec.screen(list(gold)), list(gold.values())

        def judge(batch: list[int]) -> Any:
            found, arrays = self.codec.candidates(screened, batch, self._read)
            evidence = Evidence(*self._tensors(arrays))
            truth = mark_right(self.vocabulary, found, [answers[index] for index in batch])
            return evidence, self.network.candidate_bundles(evidence), *self._tensors(truth)

        if not (batches := self.infer_each(judge, self.codec.batches(screened))):
            return self.network.reranker
        with (
            one_core_each(),
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast(self.device.type, enabled=False),
        ):
            reranker = Reranker().train(self.training)
            reranker.load_state_dict(self._first_reranker)
            reranker.fit(batches)
        return reranker

    # Predicting.

    def analyse(self, forms: Sequence[str]) -> list[Word]:
        return self.codec.analyse(forms, self._read, self._rank, self.infer_each)

    def _tensors(self, arrays: Iterable[np.ndarray]) -> list[Tensor]:
        dtype = self.network.letters.dtype
        return [
            torch.from_numpy(array).to(self.device, dtype if array.dtype.kind == "f" else None)
            for array in arrays
        ]

    def _read(self, words: Words[np.ndarray]) -> list[np.ndarray]:
        return list(map(_array, self.network(*self._tensors(words))))

    def _rank(self, evidence: Evidence[np.ndarray]) -> list[np.ndarray]:
        return list(map(_array, self.network.rank(Evidence(*self._tensors(evidence)))))

    def knows(self, lemma: str) -> bool:
        return self.vocabulary.orthography.fold(lemma) in self.vocabulary.roots

    # Looking inside.

    def phones(self, form: str) -> list[str]:
        letters: list[str] = []
        if self.codec.screen([form]).folded[0]:
            for letter in normalize("NFC", self.codec.screen.clean(form)):
                letters.append(letters.pop() + letter if letters and combining(letter) else letter)
        return letters

    def activations(self, forms: Sequence[str]) -> Activations:
        network, typed = self.network, [self.codec.screen.clean(form) or form for form in forms]
        with self.inferring():
            words = self.codec.encode(self.vocabulary.orthography.fold_all(typed), typed)
            states = network.hidden_states(Words(*self._tensors(words)))
            values = network.by_dimension(network.tag_logits(states)).softmax(1).flatten(0, 1)
            tags = values.new_zeros(len(self.vocabulary.tags) + 2, len(forms))
            tags[network.dimension_tags.flatten()] = values
            roots = network.root_logits(states).softmax(1)
            return Activations(torch.cat(states.summaries, -1)[0], roots, tags[:-2].T)

    def output_units(self) -> tuple[OutputUnits, OutputUnits]:
        readouts = self.network.root, self.network.tag
        roots, tags = (readout.matrix(self.core.wiring) for readout in readouts)
        lemmas = [spellings[0] for spellings in self.vocabulary.spellings]
        return OutputUnits(lemmas, roots), OutputUnits(list(self.vocabulary.tags), tags)

    def sample_forms(self) -> list[str]:
        return recall.sample_forms(self.codec)


def _array(tensor: Tensor) -> np.ndarray:
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True)


# The paradigm cells belong to the codec, and are stored among the weights.


def _store_cells(model: Analyser, weights: dict[str, Any], prefix: str, *_: Any) -> None:
    if model.hparams["vocabulary"] is not None:
        weights[prefix + CELLS_KEY] = torch.from_numpy(model.codec.paradigms.cells)


def _load_cells(
    model: Analyser,
    weights: dict[str, Any],
    prefix: str,
    _: Any,
    __: Any,
    missing: list[str],
    *___: Any,
) -> None:
    cells = weights.pop(prefix + CELLS_KEY, None)
    if cells is None or cells.shape != model.codec.paradigms.cells.shape:
        missing.append(prefix + CELLS_KEY)
    else:
        model.codec.paradigms.cells[:] = cells.numpy(force=True)
