"""An index: the count at which a cell of a chart changes its play."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Index:
    """A deviation: make `play` at a floored true count of `count` or more.

    If `above` is False, the play is made at `count` or less instead.
    """

    hand: str
    up: str
    play: str
    count: int
    above: bool = True

    @property
    def counts(self) -> str:
        return f"{self.count:+d} or {'more' if self.above else 'less'}"

    def __str__(self) -> str:
        if self.play == "insurance":
            return f"insure at {self.counts}"
        return f"{self.hand} v {self.up}: {self.play} at {self.counts}"
