"""A rich console that respects the terminal, and text that is safe to print on it."""

import locale
import os
import sys

from rich.console import Console


def new_console(*, stderr: bool = False) -> Console:
    """Markup is off, so that a name with brackets in it stays a name."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def has_unicode() -> bool:
    # Python writes UTF-8 even in the C locale, whose terminal may not show it.
    encodings = [sys.stdout.encoding or "ascii"]
    if os.name == "posix":
        encodings.append(locale.getencoding())
    return all("utf" in encoding.lower() for encoding in encodings)


def printable(text: str) -> str:
    """Text with no control codes in it."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def counted(number: float, noun: str) -> str:
    """`1 deck`, `1.5 decks`."""
    return f"{number:,.12g} {noun}{'' if number == 1 else 's'}"
