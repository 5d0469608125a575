"""English for messages and reports."""

from collections.abc import Iterable


def counted(number: float, noun: str) -> str:
    """Format a number with its noun, as in `1 deck` or `1.5 decks`."""
    return f"{number:,.12g} {noun}{'' if number == 1 else 's'}"


def in_a_list(words: Iterable[str]) -> str:
    """Join words as in a sentence: "ppo, dqn and tabular"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
