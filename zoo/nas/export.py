"""Writes a feed-forward found net as an ONNX graph, and checks it against onnxruntime."""

import json
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np
import torch

from zoo.io.errors import ZooError, needed
from zoo.nas.codec import TableCodec
from zoo.nas.columns import FARTHEST, QUANTILES, Column, NumberColumn, read_numbers
from zoo.nas.encodings import QuantileColumn
from zoo.nas.genome import BIAS, INPUT, OUTPUT
from zoo.nas.judging import Readout
from zoo.nas.network import GenomeNetwork
from zoo.nas.outcomes import Amounts
from zoo.tasks import Rows

OPSET, IR_VERSION = 17, 8
TOLERANCE, CHECKED_ROWS = 1e-3, (1, 7, 200)
_OPERATORS = {"relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid", "linear": "Identity"}


def input_names(column: Column) -> list[str]:
    """A number has one input, and a category one for each value."""
    return [column.name] if isinstance(column, NumberColumn) else column.unit_names()


def graph_inputs(codec: TableCodec, rows: Rows) -> np.ndarray:
    """Returns [rows, inputs]. Numbers stay as they are, since the graph encodes them."""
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


def _input_layer(add: _Graph, codec: TableCodec) -> str:
    """Encodes the cells as the codec does. Neighbouring categories pass through together."""
    parts, place = [], 0
    for is_number, columns in groupby(codec.columns, lambda c: isinstance(c, NumberColumn)):
        for run in [[column] for column in columns] if is_number else [list(columns)]:
            count = sum(len(input_names(column)) for column in run)
            cells = add("Gather", "rows", np.arange(place, place + count, dtype=np.int64), axis=1)
            parts += _numbers(add, run[0], cells) if isinstance(run[0], NumberColumn) else [cells]
            place += count
    return add("Concat", *parts, axis=1)


def _numbers(add: _Graph, column: NumberColumn, cells: str) -> list[str]:
    is_gap = add("IsNaN", cells)

    def scaled(start: Any, scale: Any, least: float, most: float) -> str:
        return add("Clip", add("Div", add("Sub", cells, start), scale), least, most)

    def ramps(edges: np.ndarray) -> str:
        return scaled(edges[:-1], np.diff(edges), 0.0, 1.0)

    first, pieces = scaled(column.centre, column.scale, -FARTHEST, FARTHEST), []
    if isinstance(column, QuantileColumn):
        if len(column.knots):
            rise = add("MatMul", ramps(column.knots), np.diff(column.ranks)[:, None])
            first = add("Add", rise, column.ranks[0])
        if len(column.means):
            pieces = [add("Mul", add("Sub", ramps(column.edges), column.means), column.height)]
    first, *pieces = (add("Where", is_gap, 0.0, part) for part in (first, *pieces))
    return [first, *([add("Where", is_gap, 1.0, 0.0)] if column.has_gaps else []), *pieces]


def _build(
    codec: TableCodec, network: GenomeNetwork, logit_adjustment: float, card: Mapping[str, Any]
) -> bytes:
    add, genome, outcome = _Graph(), network.genome, codec.outcome
    layers = {INPUT: _input_layer(add, codec)}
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
    helper, types = add.onnx.helper, add.onnx.TensorProto
    names = [name for column in codec.columns for name in input_names(column)]
    tensor, facts = helper.make_tensor_value_info, {"inputs": json.dumps(names)}
    if isinstance(outcome, Amounts):
        amounts = add("Mul", add("Clip", layers[OUTPUT], outcome.low, outcome.high), outcome.scale)
        add("Squeeze", add("Add", amounts, outcome.centre), np.array([1], np.int64), name="value")
        outputs = [tensor("value", types.FLOAT, ["N"])]
    else:
        logits = add("Mul", layers[OUTPUT], [0.0, 1.0]) if outcome.outputs == 1 else layers[OUTPUT]
        logits = add("Sub", logits, logit_adjustment * np.log(outcome.priors))
        add("Softmax", logits, name="probabilities", axis=1)
        add("ArgMax", logits, name="label", axis=1, keepdims=0)
        outputs = [
            tensor("probabilities", types.FLOAT, ["N", len(outcome.labels)]),
            tensor("label", types.INT64, ["N"]),
        ]
        facts["classes"] = json.dumps(outcome.labels)
    inputs = [tensor("rows", types.FLOAT, ["N", len(names)])]
    model = helper.make_model(
        helper.make_graph(add.nodes, "found net", inputs, outputs, add.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="connectionist-zoo",
    )
    helper.set_model_props(
        model, facts | {key: str(card[key]) for key in ("license", "credit") if key in card}
    )
    add.onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


def _made_up(column: Column, count: int, rng: np.random.Generator) -> list[Any]:
    if isinstance(column, NumberColumn):
        usual = np.interp(rng.random(count), QUANTILES, column.quantiles)
        wide = rng.normal(column.centre, 2 * column.scale, count)
        numbers = np.where(rng.random(count) < 0.5, usual, wide).astype(np.float32)
        return np.where(rng.random(count) < 0.1, np.nan, numbers).tolist()
    symbols = rng.choice(column.entry["values"] or [""], (count, column.slots))
    return list(map(" ".join, symbols.tolist()))


def to_onnx(
    codec: TableCodec,
    network: GenomeNetwork,
    logit_adjustment: float,
    readout: Readout,
    card: Mapping[str, Any],
) -> bytes:
    """Returns the graph, if it gives the answers of the model's own `readout`."""
    if network.genome.is_recurrent:
        raise ZooError("This net is recurrent. Only feed-forward nets can be exported.")
    content, rng = _build(codec, network, logit_adjustment, card), np.random.default_rng(0)
    runtime = needed("onnxruntime", "onnx")
    runtime.disable_telemetry_events()
    session = runtime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for count in CHECKED_ROWS:
        rows = {column.name: _made_up(column, count, rng) for column in codec.columns}
        answers = session.run(None, {"rows": graph_inputs(codec, rows)})[0]
        wanted = readout(*codec.encode(rows)[0][:2])
        if isinstance(codec.outcome, Amounts):  # compared in standard deviations
            answers = (answers[:, None].astype(float) - codec.outcome.centre) / codec.outcome.scale
        else:
            wanted = torch.from_numpy(wanted).softmax(1).numpy()
        if not (gap := np.abs(answers - wanted).max()) <= TOLERANCE:
            raise ZooError(
                f"onnxruntime's answers differ by {gap:.2g}, so nothing was written. A "
                "column may have more digits than ONNX's 32-bit numbers hold, or a subclass may "
                "have changed the network."
            )
    return content
