"""Helpers shared by all the matplotlib figures."""

import io
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bj_gym._system.console import printable


class Picture(Figure):
    """A figure that displays in notebooks without being registered with pyplot."""

    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(size, layout="constrained")

    def _repr_png_(self) -> bytes:
        return as_file(self, ".png")


def as_file(figure: Figure, suffix: str) -> bytes:
    """A figure as .svg, .pdf or .png."""
    file, undated = io.BytesIO(), {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
    # In SVG, text stays text, so the reader's fonts draw the letters that matplotlib's lack.
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support")
        figure.savefig(file, format=suffix[1:], dpi=120, metadata=undated.get(suffix))
    return file.getvalue()


def new_axes(
    x_label: str, y_label: str, size: tuple[float, float] = (7.5, 3.8)
) -> tuple[Figure, Axes]:
    figure = Picture(size)
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    return figure, axes


def as_label(name: str) -> str:
    """Escape a name, so that matplotlib neither parses `$` nor hides a label that starts `_`."""
    return " " + printable(name).replace("$", r"\$")[:40]
