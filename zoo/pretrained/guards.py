"""Keeps a stranger's file from asking for more memory than its own size accounts for."""

import math
import pickletools
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

import torch
from torch.overrides import TorchFunctionMode

from zoo.io.errors import ZooError

SPARE_NUMBERS = 2**25  # for the tables that follow from a vocabulary, and are not stored
MAX_PICKLE_BYTES, MAX_DEPTH = 2**26, 20
_NUMBERS_IN_AN_OBJECT = 100
_FACTORIES = {torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn}
# torch's own list for weights_only also has types that allocate whatever size they are given.
_PLAIN_GLOBALS = re.compile(
    r"collections (OrderedDict|Counter)|(__builtin__|builtins) set"
    r"|torch\._utils _rebuild_(tensor_v2|parameter)|torch ([A-Z]\w+Storage|Size|device)"
)


class Allowance(TorchFunctionMode):
    """Refuses to make tensors of more numbers, in all, than a file of `size` bytes could fill."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._left = 4 * size + SPARE_NUMBERS

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        shape: Any = ()
        if func in _FACTORIES:
            shape = args if args and isinstance(args[0], int) else args[0] if args else ()
        elif func is torch.eye:
            shape = args[0], args[0]
        elif func is torch.Tensor.unbind:
            shape = len(args[0]), _NUMBERS_IN_AN_OBJECT
        self._left -= math.prod(max(1, int(size)) for size in shape)
        if self._left < 0:
            raise MemoryError("it asks for far more memory than its weights take")
        return func(*args, **(kwargs or {}))


def check_archive(file: IO[bytes], size: int) -> None:
    """Raises ValueError unless the checkpoint is uncompressed, and names only plain types."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > size:
            raise ValueError("it is compressed")
        for member in (entry for entry in members if entry.filename.lower().endswith(".pkl")):
            if member.file_size > MAX_PICKLE_BYTES:
                raise ValueError("its settings are too large")
            for code, name, _ in pickletools.genops(archive.read(member)):
                if code.name == "GLOBAL" and not _PLAIN_GLOBALS.fullmatch(str(name)):
                    raise ValueError(f"it names {name}")
    file.seek(0)


def check_plain(content: Any, size: int, source: object, leaves: Any = int | float | None) -> None:
    """A pickle can hold one list many times over, or a view of any size, which would unfold."""
    objects, numbers, level = min(8 * size, MAX_PICKLE_BYTES // 2), size, [content]
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            if isinstance(item, dict | list | tuple | str):
                objects -= len(item)
            elif not isinstance(item, leaves):
                objects = -1
            elif isinstance(item, torch.Tensor):
                numbers -= item.numel()
            if objects < 0:
                break
            if isinstance(item, dict | list | tuple):
                below += [*item, *item.values()] if isinstance(item, dict) else item
        if objects < 0 or not (level := below):
            break
    if min(objects, numbers) < 0 or level:
        raise ZooError(f"{source} has content that is not plain data.")
