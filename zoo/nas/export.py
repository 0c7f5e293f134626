"""Writes a feed-forward found net as an ONNX graph, and checks it against onnxruntime."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.io.errors import ZooError, needed
from zoo.nas.encoding import FARTHEST, refuse_first
from zoo.nas.genome import INPUT, OUTPUT
from zoo.nas.stack import BIAS

if TYPE_CHECKING:
    from zoo.nas.model import FoundNet

OPSET, IR_VERSION = 17, 8
TOLERANCE, CHECKED_ROWS = 1e-3, (1, 7, 200)
_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid", "linear": "Identity"}


def input_names(column: Mapping[str, Any]) -> list[str]:
    """A number has one input, and a category one for each value."""
    if column["kind"] == "number":
        return [column["name"]]
    places = [f"[{n}]" for n in range(column["length"])] if "length" in column else [""]
    return [f"{column['name']}{at}={own}" for at in places for own in column["values"] or [""]]


def graph_inputs(net: "FoundNet", rows: Mapping[str, Any]) -> np.ndarray:
    """[rows, inputs], for rows given column by column."""
    examples, errors = net.encoder.encode(rows)
    refuse_first(errors)
    units = np.zeros((len(examples), net.encoder.inputs), np.float32)
    np.put_along_axis(units, examples.units.numpy().astype(int), examples.values.numpy(), 1)
    parts = np.split(units, net.encoder.starts[1:-1], 1)
    return np.column_stack(
        [
            net.encoder.numbers(rows[column["name"]]) if column["kind"] == "number" else part
            for column, part in zip(net.encoder.columns, parts, strict=True)
        ]
    ).astype(np.float32)


class _Graph:
    def __init__(self) -> None:
        self.onnx = needed("onnx", "onnx")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Adds a node. An input is another node's name, or an array."""
        name = name or f"{operator}{len(self.nodes)}"
        names = [own if isinstance(own, str) else self._constant(own) for own in inputs]
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, values: Any) -> str:
        array, name = np.asarray(values), f"constant{len(self.constants)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name


def _units(net: "FoundNet") -> Iterator[tuple[int, float, float, bool]]:
    """For each input unit: its input, centre and scale, and whether it marks a gap."""
    place = 0
    for column in net.encoder.columns:
        for _ in input_names(column):
            yield place, column.get("centre", 0.0), column.get("scale", 1.0), False
            if column.get("has_gaps"):
                yield place, 0.0, 1.0, True
            place += 1


def _build(net: "FoundNet") -> bytes:
    add, genome = _Graph(), net.genome
    places, centres, scales, marks_gap = map(np.array, zip(*_units(net), strict=True))
    cells = add("Gather", "rows", places.astype(np.int64), axis=1)
    scaled = add("Clip", add("Div", add("Sub", cells, centres), scales), -FARTHEST, FARTHEST)
    shown = add("Mul", scaled, 1.0 - marks_gap)
    layers = {INPUT: add("Where", add("IsNaN", cells), 1.0 * marks_gap, shown)}
    weights = {name: own.numpy() for name, own in net.stack.weights().items()}
    activations = {own.id: own.activation for own in genome.layers} | {OUTPUT: "linear"}
    for layer in sorted(activations, key=genome.depths.__getitem__):
        sources = sorted({source for source, target in genome.links if target == layer})
        parts = (add("MatMul", layers[own], weights[f"{own}>{layer}"]) for own in sources)
        total = add("Sum", weights[f"{BIAS}>{layer}"], *parts)
        is_square = activations[layer] == "square"
        layers[layer] = (
            add("Mul", total, total) if is_square else add(_OPERATORS[activations[layer]], total)
        )
    logits = layers[OUTPUT]
    if net.encoder.outputs == 1:
        logits = add("Mul", logits, [0.0, 1.0])
    add("Softmax", logits, name="probabilities", axis=1)
    tilted = add("Sub", logits, net.hparams["tilt"] * np.log(net.priors))
    add("ArgMax", tilted, name="label", axis=1, keepdims=0)

    helper, types = add.onnx.helper, add.onnx.TensorProto
    names = [name for column in net.encoder.columns for name in input_names(column)]
    tensor = helper.make_tensor_value_info
    outputs = [
        tensor("probabilities", types.FLOAT, ["N", len(net.priors)]),
        tensor("label", types.INT64, ["N"]),
    ]
    inputs = [tensor("rows", types.FLOAT, ["N", len(names)])]
    model = helper.make_model(
        helper.make_graph(add.nodes, "found net", inputs, outputs, add.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="connectionist-zoo",
    )
    facts = {"inputs": json.dumps(names), "classes": json.dumps(net.encoder.classes)}
    helper.set_model_props(
        model, facts | {key: str(net.card[key]) for key in ("license", "credit") if key in net.card}
    )
    add.onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


def _made_up(column: Mapping[str, Any], count: int, rng: np.random.Generator) -> list[Any]:
    if column["kind"] == "number":
        numbers = rng.normal(column["centre"], 2 * column["scale"], count).astype(np.float32)
        return np.where(rng.random(count) < 0.1, np.nan, numbers).tolist()
    symbols = rng.choice(column["values"] or [""], (count, column.get("length", 1)))
    return list(map(" ".join, symbols.tolist()))


def to_onnx(net: "FoundNet") -> bytes:
    if net.genome.is_recurrent:
        raise ZooError("This net is recurrent. Only feed-forward nets can be exported.")
    content, rng = _build(net), np.random.default_rng(0)
    runtime = needed("onnxruntime", "onnx")
    runtime.disable_telemetry_events()
    session = runtime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for count in CHECKED_ROWS:
        rows = {own["name"]: _made_up(own, count, rng) for own in net.encoder.columns}
        chances, _ = session.run(None, {"rows": graph_inputs(net, rows)})
        with net.inferring():
            wanted = net.logits(net.encoder.encode(rows)[0]).softmax(0).T.numpy(force=True)
        if not (gap := np.abs(chances - wanted).max()) <= TOLERANCE:
            raise ZooError(
                f"onnxruntime's probabilities differ by {gap:.2g}, so nothing was written. A "
                "column may have more digits than ONNX's 32-bit numbers hold."
            )
    return content
