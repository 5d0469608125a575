"""Selects the indices that a player uses: a named set, or those in a file."""

import os
import re
from collections.abc import Sequence

from bj_gym._inputs.errors import slug, unknown
from bj_gym.charts.index import Index
from bj_gym.formats.indices import parse_entry, read_index_file

_SETS = {
    "i18": "insurance; 16vT stand; 15vT stand; 16v9 stand; 12v2 stand; 12v3 stand; 12v4 stand; "
    "12v5 stand; 12v6 stand; 13v2 stand; 13v3 stand; 10vT double; 10vA double; 11vA double; "
    "9v2 double; 9v7 double; TTv5 split; TTv6 split",
    "fab4": "14vT surrender; 15vT surrender; 15v9 surrender; 15vA surrender",
}
"""The cells of Don Schlesinger's Illustrious 18 and Fab 4. Their index values are computed."""


def chosen_indices(
    source: str | os.PathLike[str], computed: Sequence[Index], is_running: bool
) -> list[Index]:
    """Select indices by `source`: `all`, `none`, named sets joined by `+`, or a file."""
    names = [slug(name) for name in str(source).split("+")]
    if isinstance(source, str) and set(names) <= {"all", "none", *_SETS}:
        entries = (entry for name in names if name in _SETS for entry in _SETS[name].split("; "))
        cells = {parse_entry(entry.lower())[:3] for entry in entries}
        return [i for i in computed if "all" in names or (i.hand, i.up, i.play) in cells]
    if re.fullmatch(r"[\w+ -]*", str(source)) and not os.path.exists(source):  # noqa: PTH110
        raise unknown("set of indices, or file,", source, ["all", "none", *_SETS])
    return read_index_file(source, computed, is_running)
