"""The exceptions for bad input, and helpers that build their messages."""

import difflib
import re
import reprlib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The command line shows this in one line; any other exception is a bug."""


class UnknownArgumentError(InputError, TypeError):
    """An unknown argument. TorchRL relies on the `TypeError` to detect what an env rejects."""


class ReadOnlyError(InputError, AttributeError):
    """Raised on setting an attribute that is fixed at construction."""


_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


def slug(text: object) -> str:
    """Normalise a name for comparison, ignoring case, spaces, apostrophes, `_` and `-`."""
    return re.sub(r"[\s_'\u2019\u2013-]", "", str(text)).casefold()


def short_repr(value: object) -> str:
    """A one-line `repr` of at most 60 characters, for error messages."""
    text = " ".join(_SHORT.repr(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = {slug(option): option for option in known}
    near = difflib.get_close_matches(slug(name)[:100], names, n=1)
    advice = f"did you mean {names[near[0]]!r}?" if near else "use " + ", ".join(names.values())
    return InputError(f"unknown {kind} {short_repr(name)}; {advice}")
