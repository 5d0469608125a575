"""What every result says of itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bj_gym._inputs.values import as_seed
from bj_gym._system.frames import fields_html
from bj_gym._system.version import __version__
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, rules_name

Z95 = 1.959964


MIN_SAMPLES = 30
"""With fewer samples, their scatter says too little, and an error is given as infinite."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """What most results say of how they were made.

    Attributes:
        policy: its name.
        rules: those that it played under.
        env_id: the env whose observations it read.
        env_kwargs: that env's arguments.
        env_reason: for an SB3 model, why it was graded in that env.
        counting: a counter's ramp, and how it takes the count.
        remembers: whether the policy has a memory.
        sees: what it was shown, if not that env's observations.
        prompts: how many a `per_prompt` policy was asked.
        unread_replies: how many of its replies stated no legal play in a form that is read.
        version: bj-gym's.
    """

    policy: str = field(compare=False)
    rules: Rules = field(compare=False)
    env_id: str = field(compare=False)
    env_kwargs: dict[str, Any] = field(compare=False)
    env_reason: str = field(compare=False, default="")
    counting: str = field(compare=False, default="")
    remembers: bool = field(compare=False, default=False)
    sees: str = field(compare=False, default="")
    prompts: int = field(compare=False, default=0)
    unread_replies: int = field(compare=False, default=0)
    version: str = field(compare=False, default=__version__)

    @property
    def unread(self) -> str:
        """For a `per_prompt` policy, how many of its replies were not read."""
        return _unread(self.prompts, self.unread_replies) if self.prompts else ""

    @property
    def _and_unread(self) -> str:
        return f", {self.unread!r}" if self.prompts else ""

    @property
    def conditions(self) -> str:
        """The rules and the observations, in a few words."""
        left_out = ["rules", "observation"]
        if not self.remembers:
            left_out.append("episode")
        seen = [f"{self.env_kwargs.get('observation')} observations"]
        for name, value in self.env_kwargs.items():
            if name not in left_out and (value or name == "count"):
                seen.append(f"{name}={value}")
        sees = self.sees or ", ".join(seen)
        sees = self.unread or sees
        reason = self.env_reason and f"graded in {self.env_reason}"
        parts = rules_name(self.rules), sees, self.counting, reason
        return "; ".join(filter(None, parts))

    def _repr_html_(self) -> str:
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return fields_html(own, f"{self.policy}: {self.conditions}")


def _unread(prompts: int, unread: int) -> str:
    return f"{unread:,} of its {prompts:,} replies to prompts were unread, and stand"


def unread_note(were_read: Sequence[bool]) -> str:
    return _unread(len(were_read), len(were_read) - sum(were_read))


def result_fields(player: BoundPolicy, *, alone: bool = False) -> dict[str, Any]:
    """The fields of a `Result`. An exact one is for a player `alone`."""
    others = 0 if alone else player.config.other_players
    env_id, arguments = player.env_id, player.config.kwargs | {"other_players": others}
    if alone and player.textbook_ace:
        env_id, arguments = "TextbookBlackjack-v0", {"rules": player.rules}
    return {
        "policy": player.name,
        "rules": player.rules,
        "env_id": env_id,
        "env_kwargs": arguments,
        "env_reason": player.source.env_reason,
        "counting": player.table.describe(player.rules.min_bet) if player.table else "",
        "remembers": player.remembers,
        "sees": player.sees,
        "prompts": len(player.replies),
        "unread_replies": len(player.replies) - sum(player.replies),
    }


def read_seed(seed: object) -> int:
    return int(np.random.default_rng().integers(2**63)) if seed is None else as_seed(seed)
