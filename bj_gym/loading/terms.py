"""`Terms`: all that a user says about a policy, beside naming it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from bj_gym.counting import NO_COUNTING, Counting
from bj_gym.rules import RulesSource

EnvKwargs: TypeAlias = Mapping[str, Any] | None
Bets: TypeAlias = Sequence[float] | str | None


@dataclass(frozen=True)
class Terms:
    """Each field is as the user gave it. Binding reads and checks them."""

    rules: RulesSource | Sequence[RulesSource] | None = None  # None for the policy's own
    env_kwargs: EnvKwargs = None  # these override the policy's own
    bets: Bets = None  # that the policy must have
    deterministic: bool = True
    other_players: object = 0
    changes: Mapping[str, Any] | None = None  # to whichever rules are played
    assumed: EnvKwargs = None  # env arguments for a policy that does not know its observations
    menu: Bets = None  # bets for a built-in that is made to choose; others keep their own
    counting: Counting = NO_COUNTING  # for a counting system that is given by name
    kelly: float | str | None = None  # likewise
