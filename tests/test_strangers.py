"""A model from elsewhere can neither run code nor take all memory."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch

from zoo import ZooError, load
from zoo.pretrained.catalogue import BUNDLED

CHECKPOINT = Path(__file__).parent / "data" / "format-1" / "model.ckpt"


def changed_checkpoint(path, change):
    checkpoint = torch.load(CHECKPOINT)
    change(checkpoint)
    torch.save(checkpoint, path)
    return path


def test_a_class_path_is_never_imported(zoo, refused, fit_toy, monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w')")
    monkeypatch.syspath_prepend(".")
    trap = {"class_path": "trap.Trap", "_class_path": "trap.Trap", "_instantiator": "trap.make"}
    changed_checkpoint("a.ckpt", lambda checkpoint: checkpoint["hyper_parameters"].update(trap))
    changed_checkpoint(
        "b.ckpt", lambda checkpoint: checkpoint["zoo"]["hyperparameters"].update(modules=[trap])
    )
    assert zoo("predict", *fit_toy[1:], "--ckpt_path", "a.ckpt").code == 0
    assert zoo(*fit_toy, "--start", "a.ckpt", "--trainer.max_epochs", 1).code == 0
    assert "make no model" in refused(*fit_toy, "--start", "b.ckpt")
    assert not Path("sprung").exists()


def test_a_model_cannot_name_another_to_fetch(tmp_path, hub):
    folder = shutil.copytree(BUNDLED / "nas-korean", tmp_path / "m")
    config = json.loads((folder / "config.json").read_bytes())
    config["hyperparameters"] |= {"start": "them/next", "genome": None}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ZooError, match="make no model"):
        load(folder)
    assert not hub.requests


def test_a_checkpoint_cannot_unfold(tmp_path):
    nested = [0]
    for _ in range(15):
        nested = [nested] * 10
    huge = torch.zeros(1).expand(2**40)
    changed_checkpoint(
        tmp_path / "lists", lambda checkpoint: checkpoint["zoo"]["card"].update(source=nested)
    )
    changed_checkpoint(
        tmp_path / "view", lambda checkpoint: checkpoint["state_dict"].update(x=huge)
    )
    changed_checkpoint(tmp_path / "bytes", lambda checkpoint: checkpoint.update(x=bytearray(3)))
    shutil.copy(CHECKPOINT, tmp_path / "packed")
    with zipfile.ZipFile(tmp_path / "packed", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data/x", bytes(10**7))
    for path in tmp_path.iterdir():
        with pytest.raises(ZooError, match="plain"):
            load(path)


# Sets each setting in turn to hostile values. Only a ZooError may come of it, and soon.
_FUZZ = """
import json, resource, shutil, sys, time
from zoo import ZooError, load
from zoo.pretrained.catalogue import BUNDLED

def places(content):
    keys = list(content)[:16] if isinstance(content, dict) else range(min(1, len(content)))
    for key in keys:
        yield content, key
        if isinstance(content[key], dict | list):
            yield from places(content[key])

folder = shutil.copytree(BUNDLED / sys.argv[1], "m")
config = json.load(open("m/config.json"))
examples = config["card"]["examples"]
load(folder).predict(examples)
resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
usual = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for parent, key in list(places(config["hyperparameters"])):
    old = parent[key]
    for parent[key] in [4000, 10**9, -1, None, "../x", *([old * 40] if type(old) is list else [])]:
        json.dump(config, open("m/config.json", "w"))
        began = time.process_time()
        try:
            load(folder).predict(examples)
        except ZooError:
            pass
        except Exception as error:
            print(key, str(parent[key])[:20], repr(error)[:80])
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - usual
        if grown > 700_000 or time.process_time() - began > 20:
            sys.exit(f"{key} = {str(parent[key])[:20]} takes too much")
    parent[key] = old
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
@pytest.mark.parametrize(
    "name",
    [
        "mcnam-tgl",
        "mcnam-adaptive-two-suffix",
        "parser-paper",
        "parser-fr",
        "nas-korean-recurrent",
        "nas-acceptability",
    ],
)
def test_no_setting_takes_all_memory(name, tmp_path):
    assert not subprocess.check_output([sys.executable, "-c", _FUZZ, name], cwd=tmp_path, text=True)
