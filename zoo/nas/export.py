"""Writes a feed-forward found net as an ONNX graph, and checks it against onnxruntime."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

from zoo.io.errors import ZooError, needed
from zoo.nas.codec import TableCodec
from zoo.nas.columns import FARTHEST, Column, NumberColumn, read_numbers
from zoo.nas.genome import BIAS, INPUT, OUTPUT
from zoo.nas.judging import Logits
from zoo.nas.network import GenomeNetwork
from zoo.tasks import Rows

OPSET, IR_VERSION = 17, 8
TOLERANCE, CHECKED_ROWS = 1e-3, (1, 7, 200)
_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid", "linear": "Identity"}


def input_names(column: Column) -> list[str]:
    """A number has one input, and a category one for each value."""
    return [column.name] if isinstance(column, NumberColumn) else column.unit_names()


def graph_inputs(codec: TableCodec, rows: Rows) -> np.ndarray:
    """Returns [rows, inputs]. Numbers stay as they are, since the graph standardises them."""
    slots = codec.encode(rows)[0]
    activity = np.zeros((len(slots.units), codec.shape.inputs), np.float32)
    np.put_along_axis(activity, slots.units, slots.values, 1)
    parts = [
        read_numbers(rows[column.name], codec.decimal_mark)
        if isinstance(column, NumberColumn)
        else part
        for column, part in zip(codec.columns, np.split(activity, codec.starts[1:], 1), strict=True)
    ]
    return np.column_stack(parts).astype(np.float32)


class _Graph:
    def __init__(self) -> None:
        self.onnx = needed("onnx", "onnx")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Adds a node. An input is another node's name, or an array."""
        name = name or f"{operator}{len(self.nodes)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, values: Any) -> str:
        array, name = np.asarray(values), f"constant{len(self.constants)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name


def _units(codec: TableCodec) -> Iterator[tuple[int, float, float, bool]]:
    """Yields, for each input unit, its input, its centre and scale, and whether it marks a gap."""
    place = 0
    for column in codec.columns:
        if isinstance(column, NumberColumn):
            yield place, column.centre, column.scale, False
            yield from [(place, 0.0, 1.0, True)] * column.has_gaps
        else:
            yield from ((place + unit, 0.0, 1.0, False) for unit in range(column.width))
        place += len(input_names(column))


def _build(
    codec: TableCodec, network: GenomeNetwork, logit_adjustment: float, card: Mapping[str, Any]
) -> bytes:
    add, genome, classes = _Graph(), network.genome, codec.classes
    places, centres, scales, marks_gap = map(np.array, zip(*_units(codec), strict=True))
    cells = add("Gather", "rows", places.astype(np.int64), axis=1)
    scaled = add("Clip", add("Div", add("Sub", cells, centres), scales), -FARTHEST, FARTHEST)
    shown = add("Mul", scaled, 1.0 - marks_gap)
    layers = {INPUT: add("Where", add("IsNaN", cells), 1.0 * marks_gap, shown)}
    weights = {name: weight.numpy(force=True) for name, weight in network.weights.items()}
    activations = {layer.id: layer.activation for layer in genome.layers} | {OUTPUT: "linear"}
    for layer in sorted(activations, key=genome.depths.__getitem__):
        sources = genome.sources(layer)
        parts = (add("MatMul", layers[source], weights[f"{source}>{layer}"]) for source in sources)
        total = add("Sum", weights[f"{BIAS}>{layer}"], *parts)
        is_square = activations[layer] == "square"
        layers[layer] = (
            add("Mul", total, total) if is_square else add(_OPERATORS[activations[layer]], total)
        )
    logits = layers[OUTPUT]
    if classes.outputs == 1:
        logits = add("Mul", logits, [0.0, 1.0])
    logits = add("Sub", logits, logit_adjustment * np.log(classes.priors))
    add("Softmax", logits, name="probabilities", axis=1)
    add("ArgMax", logits, name="label", axis=1, keepdims=0)

    helper, types = add.onnx.helper, add.onnx.TensorProto
    names = [name for column in codec.columns for name in input_names(column)]
    tensor = helper.make_tensor_value_info
    outputs = [
        tensor("probabilities", types.FLOAT, ["N", len(classes.labels)]),
        tensor("label", types.INT64, ["N"]),
    ]
    inputs = [tensor("rows", types.FLOAT, ["N", len(names)])]
    model = helper.make_model(
        helper.make_graph(add.nodes, "found net", inputs, outputs, add.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="connectionist-zoo",
    )
    facts = {"inputs": json.dumps(names), "classes": json.dumps(classes.labels)}
    helper.set_model_props(
        model, facts | {key: str(card[key]) for key in ("license", "credit") if key in card}
    )
    add.onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


def _made_up(column: Column, count: int, rng: np.random.Generator) -> list[Any]:
    if isinstance(column, NumberColumn):
        numbers = rng.normal(column.centre, 2 * column.scale, count).astype(np.float32)
        return np.where(rng.random(count) < 0.1, np.nan, numbers).tolist()
    symbols = rng.choice(column.entry["values"] or [""], (count, column.slots))
    return list(map(" ".join, symbols.tolist()))


def to_onnx(
    codec: TableCodec,
    network: GenomeNetwork,
    logit_adjustment: float,
    logits: Logits,
    card: Mapping[str, Any],
) -> bytes:
    """Returns the graph, if it gives the probabilities of the model's own `logits`."""
    if network.genome.is_recurrent:
        raise ZooError("This net is recurrent. Only feed-forward nets can be exported.")
    content, rng = _build(codec, network, logit_adjustment, card), np.random.default_rng(0)
    runtime = needed("onnxruntime", "onnx")
    runtime.disable_telemetry_events()
    session = runtime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for count in CHECKED_ROWS:
        rows = {column.name: _made_up(column, count, rng) for column in codec.columns}
        probabilities, _ = session.run(None, {"rows": graph_inputs(codec, rows)})
        wanted = torch.from_numpy(logits(*codec.encode(rows)[0][:2])).softmax(1).numpy()
        if not (gap := np.abs(probabilities - wanted).max()) <= TOLERANCE:
            raise ZooError(
                f"onnxruntime's probabilities differ by {gap:.2g}, so nothing was written. A "
                "column may have more digits than ONNX's 32-bit numbers hold, or a subclass may "
                "have changed the network."
            )
    return content
