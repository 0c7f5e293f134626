"""Importing, loading and predicting leave the host program as it was."""

import subprocess
import sys

HOST = """
import csv, gc, os, pkgutil, random, sys
from concurrent.futures import ThreadPoolExecutor

import numpy, pytorch_lightning, torch

def state():
    with ThreadPoolExecutor(1) as pool:
        new_thread = pool.submit(torch.get_num_threads).result()
    return {
        "random": (random.getstate(), numpy.random.get_state()[1].tolist()),
        "torch": torch.get_rng_state().tolist(),
        "threads": (torch.get_num_threads(), new_thread),
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "csv": csv.field_size_limit(),
        "environment": dict(os.environ),
    }

def check(when):
    changed = [name for name, value in state().items() if value != before[name]]
    assert not changed, f"{when} changed {changed}"

torch.set_num_threads(3)
moments = []  # a change that is undone again still reaches other threads
gc.disable = gc.freeze = torch.set_num_threads = lambda *_: moments.append(True)
before = state()
import zoo
names = "mcnam-tgl", "mcnam-v2-suffix", "parser-paper", "parser-fr", "nas-korean"
with ThreadPoolExecutor(4) as pool:
    models = list(pool.map(zoo.load, names))
    check("loading")
    list(pool.map(lambda model: model.predict(model.card["examples"] * 300), models * 3))
    check("predicting")
assert "datamodules" not in sys.modules and not moments
import datasets
before = state()
import datamodules, zoo.training
for module in pkgutil.walk_packages(datamodules.__path__, "datamodules."):
    __import__(module.name)
check("importing")
"""


def test_the_host_keeps_its_state():
    subprocess.run([sys.executable, "-c", HOST], check=True)
