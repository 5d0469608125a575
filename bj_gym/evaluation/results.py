"""`Result`: the metadata that evaluation results share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bj_gym._inputs.values import as_seed
from bj_gym._system.frames import fields_html
from bj_gym._system.version import __version__
from bj_gym.game.rule_loading import rules_name
from bj_gym.game.rules import Rules
from bj_gym.policy.bound import BoundPolicy

Z95 = 1.959964


MIN_SAMPLES = 30
"""With fewer samples, the sample variance is unreliable, so a standard error is infinite."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """The base class of most results, which records the conditions of the evaluation.

    Attributes:
        policy: the policy's name.
        rules: the rules that the policy played under.
        env_id: the id of the env whose observations the policy read.
        env_kwargs: the arguments of that env.
        env_reason: for an SB3 model, why that env was chosen.
        counting: for a counting system, its bet ramp and how it computes the count.
        unfinished: for a run that did not finish training, how far it got.
        remembers: whether the policy has memory.
        sees: what the policy observed, if not that env's observations.
        prompts: for a `per_prompt` policy, the number of prompts that it was sent.
        unread_replies: how many of its replies could not be parsed as a legal play.
        version: the version of bj-gym.
    """

    policy: str = field(compare=False)
    rules: Rules = field(compare=False)
    env_id: str = field(compare=False)
    env_kwargs: dict[str, Any] = field(compare=False)
    env_reason: str = field(compare=False, default="")
    counting: str = field(compare=False, default="")
    unfinished: str = field(compare=False, default="")
    remembers: bool = field(compare=False, default=False)
    sees: str = field(compare=False, default="")
    prompts: int = field(compare=False, default=0)
    unread_replies: int = field(compare=False, default=0)
    version: str = field(compare=False, default=__version__)

    @property
    def unread(self) -> str:
        """For a `per_prompt` policy, a sentence on how many replies could not be parsed."""
        return _unread(self.prompts, self.unread_replies) if self.prompts else ""

    @property
    def label(self) -> str:
        """The policy's name, with a mark if its training did not finish."""
        return self.policy + " (unfinished)" * bool(self.unfinished)

    @property
    def _caveats(self) -> str:
        """The end of a `repr` that does not show the conditions."""
        return "".join(f", {text!r}" for text in (self.unread, self.unfinished) if text)

    @property
    def conditions(self) -> str:
        """A short description of the rules and the observations."""
        left_out = ["rules", "observation"]
        if not self.remembers:
            left_out.append("episode")
        settings = [f"{self.env_kwargs.get('observation')} observations"]
        for name, value in self.env_kwargs.items():
            if name not in left_out and (value or name == "count"):
                settings.append(f"{name}={value}")
        sees = self.sees or ", ".join(settings)
        sees = self.unread or sees
        reason = self.env_reason and f"graded in {self.env_reason}"
        parts = rules_name(self.rules), sees, self.counting, reason, self.unfinished
        return "; ".join(filter(None, parts))

    def _repr_html_(self) -> str:
        metrics = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        return fields_html(metrics, f"{self.policy}: {self.conditions}")


def _unread(prompts: int, unread_count: int) -> str:
    return (
        f"{unread_count:,} of its {prompts:,} replies were unread (no legal play was found in "
        "them) and count as standing"
    )


def unread_note(were_read: Sequence[bool]) -> str:
    return _unread(len(were_read), len(were_read) - sum(were_read))


def result_fields(player: BoundPolicy, *, alone: bool = False) -> dict[str, Any]:
    """Return the `Result` fields for a policy. Exact results set `alone`: no other players."""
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
        "unfinished": player.source.unfinished,
        "remembers": player.remembers,
        "sees": player.sees,
        "prompts": len(player.replies),
        "unread_replies": len(player.replies) - sum(player.replies),
    }


def read_seed(seed: object) -> int:
    return int(np.random.default_rng().integers(2**63)) if seed is None else as_seed(seed)
