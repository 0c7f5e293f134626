"""Distils a pretrained model's table of word pieces into short, fixed vectors."""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from zoo.io.errors import ZooError
from zoo.parser.real.codec import VECTOR_SCALE

_TABLE = "word_embeddings.weight"


def distil(source: str, size: int) -> tuple[list[str], Tensor]:
    """Returns the pieces, and their principal components as 8-bit integers.

    `source` is a hub id or a folder of an uncased BERT-like model.
    """
    pieces = _file(source, "vocab.txt").read_text("utf-8").split("\n")
    with safe_open(_file(source, "model.safetensors"), "pt") as weights:
        names = [name for name in weights.keys() if name.endswith(_TABLE)]  # noqa: SIM118
        if not names:
            raise ZooError(f"{source} has no {_TABLE}, so it cannot give word vectors.")
        table = weights.get_tensor(names[0]).float()
    if not 0 < size <= table.shape[1]:
        raise ZooError(f"{source} gives vectors of 1 to {table.shape[1]} numbers, not {size}.")
    kept = [
        index
        for index, piece in enumerate(pieces[: len(table)])
        if piece.strip() and not (piece.startswith("[") and len(piece) > 1)
    ]
    table = table[kept] - table[kept].mean(0)
    table = torch.nn.functional.normalize(table)
    _, axes = torch.linalg.eigh(table.double().T @ table.double())
    table = table @ axes[:, -size:].float()
    table = table / table.std(0).sqrt()  # halfway to white: the first axes keep some of their lead
    integers = (table / table.std() * VECTOR_SCALE).round().clamp(-127, 127).char()
    return [pieces[index] for index in kept], integers


def _file(source: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    if (folder := Path(source).expanduser()).is_dir():
        return folder / name
    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # the hub's errors have no common base
        cause = str(error).partition("\n")[0]
        raise ZooError(f"Could not fetch {name} of {source} for word vectors: {cause}") from None
