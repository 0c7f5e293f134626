import json

import numpy as np
import onnxruntime
import pytest

from datamodules.tables.datamodule import TableDataModule
from zoo import load
from zoo.nas import FoundNet


def assert_same_answers(model, path, rows):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    chances, labels = session.run(None, {"rows": model.onnx_inputs(rows)})
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    wanted = model.predict(rows)
    assert [classes[label] for label in labels] == [result.label for result in wanted]
    chosen = chances[np.arange(len(rows)), labels]
    assert chosen == pytest.approx([result.probability for result in wanted], abs=1e-3)


@pytest.mark.parametrize("name", ["nas-korean", "nas-acceptability"])
def test_onnxruntime_answers_like_a_bundled_net(zoo, refused, name):
    assert zoo("export", name, "--output", "net.onnx").code == 0
    for times in 1, 30:
        assert_same_answers(load(name), "net.onnx", load(name).card["examples"] * times)
    assert "--overwrite" in refused("export", name, "--output", "net.onnx")


def test_numbers_gaps_and_every_activation(train, table_file, tmp_path):
    layers = [{"units": 3, "activation": name} for name in ("relu", "tanh", "sigmoid", "square")]
    links = [[0, 2], [0, 3], [2, 3], [2, 4], [3, 5], [4, 1], [5, 1], [5, 1], [0, 1]]
    model = FoundNet({"layers": layers, "links": links}, tilt=0.5)
    train(model, TableDataModule(table_file, "outcome"), 3).export_onnx(tmp_path / "net.onnx")
    cells = [(0.3, 2, "North"), (None, 9, "NA"), (9, 9, "Moon")]
    rows = [dict(zip(("length", "count", "region"), row, strict=True)) for row in cells]
    assert_same_answers(model, tmp_path / "net.onnx", rows)


def test_other_models_are_refused(refused):
    assert "recurrent" in refused("export", "nas-korean-recurrent", "--output", "x")
    assert "Only found nets" in refused("export", "mcnam-tgl", "--output", "x")
