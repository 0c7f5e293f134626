"""A figure with its numbers."""

from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from matplotlib.figure import Figure
from matplotlib.text import Text
from pandas import DataFrame

from zoo.io.errors import ZooError
from zoo.io.files import replacing, write_csv
from zoo.plots.fonts import families

FORMATS = ("png", "svg", "pdf", "csv")
Kind = TypeVar("Kind")


@dataclass(repr=False, eq=False)
class View:
    figure: Figure
    table: DataFrame

    def __post_init__(self) -> None:
        for text in self.figure.findobj(Text):
            if content := text.get_text():
                text.set(fontfamily=families(content), parse_math=False, usetex=False)

    def image(self, ending: str = "png", dpi: int = 150) -> bytes:
        self.figure.savefig(content := BytesIO(), format=ending, dpi=dpi)
        return content.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """The ending decides: the figure as .png, .svg or .pdf, or the numbers as .csv."""
        path = Path(path).expanduser()
        if (ending := format_of(path)) == "csv":
            write_csv(self.table, path)
        else:
            with replacing(path) as partial:
                partial.write_bytes(self.image(ending))

    def _repr_png_(self) -> bytes:
        return self.image(dpi=100)

    def __repr__(self) -> str:
        return f"View({self.figure.get_suptitle()!r}, {len(self.table):,} rows)"


def format_of(path: Path) -> str:
    if (ending := path.suffix[1:].lower()) not in FORMATS:
        raise ZooError(f"{path} must end in one of .{', .'.join(FORMATS)}.")
    return ending


def opened(model: Any, kind: type[Kind], needed: str) -> Kind:
    """A view takes a model, or whatever `load` does."""
    from zoo import load

    loaded = load(model) if isinstance(model, str | PathLike) else model
    if not isinstance(loaded, kind):
        raise ZooError(f"This view is for {needed}, not a {getattr(loaded, 'kind', type(loaded))}.")
    return loaded
