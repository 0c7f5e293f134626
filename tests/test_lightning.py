"""Every kind of model, in a user's own Trainer."""

import csv
import os
import pickle
import subprocess
import sys
from copy import deepcopy
from functools import cache

import pytest
import torch
from pytorch_lightning import Callback, LightningModule, Trainer, seed_everything
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.plugins import MixedPrecision
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from torch.utils.data import DataLoader

import zoo
from datamodules.artificial.datamodule import ArtificialDataModule
from datamodules.grammar.datamodule import GrammarDataModule
from datamodules.tables.datamodule import TableDataModule
from datamodules.treebank.datamodule import TreebankDataModule
from datamodules.unimorph.datamodule import UniMorphDataModule
from zoo.model import Model
from zoo.registry import KINDS, find_class
from zoo.tasks import to_records
from zoo.training.quiet import quiet_lightning

SILENT = dict.fromkeys(
    ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False
)
# A parser's subnets run the code of the whole parser, so one of each kind is in the fast tier.
SUBNETS = ("phrase", "structure", "interclause", "clauses")
every_kind = pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=[pytest.mark.slow] * k.endswith(SUBNETS)) for k in KINDS]
)


@pytest.fixture(scope="module")
def corpus_for(toy_file, treebank_file, table_file):
    corpora = {
        "mcnam-analyser": lambda: UniMorphDataModule(toy_file),
        "mcnam": ArtificialDataModule,
        "parser-paper": lambda: GrammarDataModule(10, 4),
        "parser-treebank": lambda: TreebankDataModule(treebank_file),
        "nas": lambda: TableDataModule(table_file, "outcome"),
    }
    made = cache(lambda family: corpora[family]())
    return lambda kind: made(next(family for family in corpora if kind.startswith(family)))


@pytest.fixture
def data(kind, corpus_for):
    return corpus_for(kind)


def new(kind, cls=None):
    settings = {"genome": {"layers": [{"units": 4, "dropout": 0.1}]}} if kind == "nas-net" else {}
    return (cls or find_class(kind, Model))(**settings)


def fit(model, *loaders, **options):
    limits = {"max_steps": 2, "limit_val_batches": 0, "num_sanity_val_steps": 0}
    with quiet_lightning():
        trainer = Trainer(accelerator="cpu", **SILENT | limits | options)
        trainer.fit(model, *loaders)
    return trainer


def weights(model):
    return torch.cat([weight.detach().flatten() for weight in model.parameters()])


def built(kind, data, cls=None):
    model = new(kind, cls)
    model.build_vocabulary(data)
    return model


@every_kind
def test_steps_are_counted_logged_and_checkpointed(kind, data, tmp_path):
    model, checkpoints = new(kind), ModelCheckpoint(tmp_path, every_n_train_steps=1)
    options = {"logger": CSVLogger(tmp_path), "enable_checkpointing": True, "max_steps": 3}
    options["limit_val_batches"] = 1.0
    trainer = fit(model, data, callbacks=[checkpoints], **options)
    assert trainer.global_step == 3 and checkpoints.best_model_path.endswith("step=3.ckpt")
    with open(f"{trainer.logger.log_dir}/metrics.csv") as file:
        assert any(float(row["train_loss"] or 0) > 0 for row in csv.DictReader(file))
    restored, rows = zoo.load(checkpoints.best_model_path), data.rows("test")
    assert type(restored) is type(model)
    assert restored.evaluate(rows) == pytest.approx(model.evaluate(rows), abs=0.05)
    for copy in deepcopy(restored), pickle.loads(pickle.dumps(restored)):
        assert copy.evaluate(rows) == restored.evaluate(rows)


@every_kind
def test_a_subclass_keeps_its_optimiser_and_loads_as_itself(kind, data, tmp_path):
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.0)

    methods = {"configure_optimizers": configure_optimizers, "kind": f"my-{kind}"}
    cls = type("Mine", (find_class(kind, Model),), methods)
    model = built(kind, data, cls)
    before, trainer = weights(model), fit(model, data)
    assert trainer.optimizers[0].param_groups[0]["lr"] == 0
    assert weights(model).allclose(before, rtol=1e-3, atol=1e-6)  # parsers round their weights
    model.save_pretrained(tmp_path)
    with pytest.raises(zoo.ZooError, match=f"'my-{kind}' is registered"):
        zoo.load(tmp_path)
    zoo.register(cls)
    assert type(zoo.load(tmp_path)) is cls and weights(zoo.load(tmp_path)).equal(weights(model))


@every_kind
def test_seed_everything_decides_the_run_and_is_not_undone(kind, data):
    class Draws(Callback):
        def on_train_batch_start(self, *_):
            draws.append(torch.rand(1).item())

    runs = []
    for seed in 1, 2, 1:
        seed_everything(seed, verbose=False)
        model, draws = new(kind), []
        fit(model, data, callbacks=[Draws()], limit_train_batches=1)
        runs.append(weights(model))
        host = torch.Generator().manual_seed(seed)
        assert draws == [torch.rand(1, generator=host).item() for _ in range(2)]
    assert runs[0].equal(runs[2]) and not runs[0].equal(runs[1])


@every_kind
def test_a_users_own_dataloader_serves(kind, data):
    rows, model = to_records(data.rows("train"))[:24], new(kind)
    loader = DataLoader(rows, batch_size=16, collate_fn=list)
    with pytest.raises(zoo.ZooError, match=r"call model\.build_vocabulary"):
        fit(model, loader)
    model.build_vocabulary(rows, data.facts())
    before, trainer = weights(model), fit(model, loader, loader, limit_val_batches=1)
    assert trainer.global_step == 2 and not weights(model).equal(before)
    with quiet_lightning():
        assert trainer.test(model, loader, verbose=False)[0].keys() >= {"test_accuracy"}
        assert all(trainer.predict(model, loader))


@every_kind
def test_mixed_precision_trains_with_clipping_and_accumulation(kind, data):
    model = built(kind, data)
    before = weights(model)
    options = {"gradient_clip_val": 1.0, "accumulate_grad_batches": 2}
    if not model.automatic_optimization:  # the paper's learner updates after each word
        with pytest.raises(MisconfigurationException, match="gradient_clip_val"):
            fit(model, data, **options)
        options = {}
    fit(model, data, precision="bf16-mixed", **options)
    assert weights(model).isfinite().all() and not weights(model).equal(before)


@every_kind
def test_scaled_gradients_are_unscaled_and_an_overflow_skips_its_step(kind, data):
    def trained(scale):
        model = built(kind, data)
        plugin = MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu", init_scale=scale))
        plugin.forward_context = torch.enable_grad  # only the scaling is under test
        clipping = 0.5 if model.automatic_optimization else None
        fit(model, data, plugins=[plugin], max_steps=1, gradient_clip_val=clipping)
        return weights(model)

    start = weights(built(kind, data))
    assert trained(1024.0).allclose(trained(1.0), atol=1e-3)
    assert not trained(1.0).allclose(start, rtol=1e-3, atol=1e-6)
    overflown = start if new(kind).automatic_optimization else trained(1.0)  # which scales nothing
    assert trained(float("inf")).allclose(overflown, rtol=1e-3, atol=1e-6)


@pytest.mark.slow
def test_mixed_precision_trains_on_a_cpu_without_bfloat16():
    selected = [__file__, "-k", "clipping_and_accumulation", "-p", "no:cacheprovider"]
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-m", "pytest", *selected], env=environment, check=True)


@pytest.mark.parametrize("kind", ["mcnam-analyser", "mcnam-v2", "parser-treebank", "nas-net"])
def test_a_datamodule_gives_plain_rows_to_any_model(kind, data):
    class Foreign(LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            batches.append(batch)
            return self.weight.square()

        def validation_step(self, batch):
            batches.append(batch)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    batches = []
    fit(new(kind), data)  # which must not leave its encoding behind
    fit(Foreign(), data, max_steps=-1, max_epochs=1, limit_val_batches=1)
    assert batches and all(batch.keys() == data.rows("train").keys() for batch in batches)


def test_rows_that_torch_has_collated_are_refused(corpus_for):
    rows = to_records(corpus_for("mcnam-analyser").rows("train"))[:4]
    with pytest.raises(zoo.ZooError, match="collate_fn=list"):
        fit(built("mcnam-analyser", rows), DataLoader(rows, batch_size=1))


def test_register_refuses_a_kind_that_is_taken():
    cls = find_class("mcnam-v2", Model)
    with pytest.raises(zoo.ZooError, match="the zoo's own"):
        zoo.register(type("Mine", (cls,), {"kind": "mcnam-v1"}))
    assert zoo.register(type("SlowV2", (cls,), {})).kind == "slow-v2"
    with pytest.raises(zoo.ZooError, match="belongs to SlowV2"):
        zoo.register(type("Other", (cls,), {"kind": "slow-v2"}))
