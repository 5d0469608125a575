"""Markdown tables: printed a row at a time, or filled into the marked parts of a page."""

import re
from collections.abc import Callable, Iterable, Sequence

MARKED = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (titles, *rows)]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]])


def fill_marked(text: str, make: Callable[[str], str]) -> str:
    """Replace what stands between each `<!-- name -->` and `<!-- end -->` by `make(name)`."""
    return MARKED.sub(lambda at: f"<!-- {at[1]} -->\n\n{make(at[1])}\n\n<!-- end -->", text)
