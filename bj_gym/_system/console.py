"""Console output: a configured rich console, and helpers that make text safe to print."""

import locale
import os
import sys

from rich.console import Console, RenderableType


def new_console(*, stderr: bool = False) -> Console:
    """Create a console with markup off, so that brackets in names are printed literally."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def as_plain_text(renderable: RenderableType) -> str:
    """What the console would print, without colours."""
    lines = new_console().render_lines(renderable, pad=False)
    return "\n".join("".join(part.text for part in line).rstrip() for line in lines)


def has_unicode() -> bool:
    # Python writes UTF-8 even in the C locale, whose terminal may not show it.
    encodings = [sys.stdout.encoding or "ascii"]
    if os.name == "posix":
        encodings.append(locale.getencoding())
    return all("utf" in encoding.lower() for encoding in encodings)


def printable(text: str) -> str:
    """Replace each unprintable character, such as a control code, with `?`."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
