"""The one error for bad input, and the words that it uses."""

import difflib
import re
import reprlib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The command line shows this in one line; any other error is a fault of ours."""


class UnknownArgumentError(InputError, TypeError):
    """Also Python's own error for it, from which TorchRL learns what an env does not take."""


class ReadOnlyError(InputError, AttributeError):
    """An attribute that is fixed when its object is made."""


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


def slug(text: object) -> str:
    """Fold letter case, spaces, apostrophes, `_` and `-`, so that names compare as people mean."""
    return re.sub(r"[\s_'\u2019\u2013-]", "", str(text)).casefold()


def short_repr(value: object) -> str:
    """A value for an error message: on one line, and short."""
    text = " ".join(_SHORT.repr(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = {slug(option): option for option in known}
    near = difflib.get_close_matches(slug(name)[:100], names, n=1)
    advice = f"did you mean {names[near[0]]!r}?" if near else "use " + ", ".join(names.values())
    return InputError(f"unknown {kind} {short_repr(name)}; {advice}")
