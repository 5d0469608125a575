"""`policy_values`: the exact figures that Monte Carlo and TD methods estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bj_gym._system.frames import frame_of
from bj_gym.actions import PLAYS, STAND, Action
from bj_gym.evaluation.grading import repeatable
from bj_gym.evaluation.results import Result, about
from bj_gym.loading.binding import bind
from bj_gym.loading.sources import PolicySource
from bj_gym.loading.terms import EnvKwargs, Terms
from bj_gym.policy.q_table import TextbookState
from bj_gym.rules import RulesSource, read_shoe
from bj_gym.solver.policies import evaluate_policy
from bj_gym.solver.solution import game_of
from bj_gym.strategy.chart import every_hand
from bj_gym.view import legal_masks

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class PolicyValues(Result):
    """By (total, up card, usable ace), as in `TextbookBlackjack-v0`; in bets."""

    ev: float  # of a round
    v: dict[TextbookState, float]
    q: dict[TextbookState, dict[Action, float]]  # of each legal play, when the policy plays on

    def __repr__(self) -> str:
        return f"PolicyValues(ev={self.ev:.6f}, {len(self.v)} states, {self.conditions!r})"

    def to_frame(self) -> "DataFrame":
        """A row for each state, with its value and that of each play."""
        names = "total", "up_card", "usable_ace"
        rows = (
            dict(zip(names, state, strict=True))
            | {"v": v}
            | {a.name.lower(): q for a, q in self.q[state].items()}
            for state, v in self.v.items()
        )
        return frame_of(rows).set_index(list(names))


def policy_values(
    policy: PolicySource,
    rules: RulesSource | None = None,
    shoe: Sequence[int] | None = None,
    *,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> PolicyValues:
    """The exact state and action values of a memoryless policy. The arguments are `grade`'s.

    A state stands for all the unsplit hands with its total, weighed by how often the policy
    holds them, once the peek, if there is one, has found nothing.
    """
    player = bind(policy, Terms(rules, env_kwargs, deterministic=deterministic))
    game = game_of(player.rules, read_shoe(shoe, player.rules))
    found = evaluate_policy(game, repeatable(player), every_split=True)
    # A state that the policy never reaches is valued as met by one who draws more.
    weights = (found.visits + 1e-15 * every_hand(game)[1])[..., None]
    legal, alive = legal_masks(found.legal, PLAYS), game.hand_values.alive[..., None]
    v, q = {}, {}
    for total, soft in sorted(
        {*zip(game.hands.total.tolist(), game.hands.soft.tolist(), strict=True)}
    ):
        here = (game.hands.total == total) & (game.hands.soft == soft)
        worth, met = (weights * found.values)[here], (weights * alive)[here]
        played = (worth * found.policy[here]).sum(axis=(0, 2))
        sums, counts = (worth * legal[here]).sum(axis=0), (met * legal[here]).sum(axis=0)
        for up in np.flatnonzero(counts[:, STAND] > 0).tolist():
            state = total, up + 1, int(soft)
            v[state] = float(played[up] / counts[up, STAND])
            q[state] = {a: float(sums[up, a] / counts[up, a]) for a in Action if counts[up, a] > 0}
    return PolicyValues(found.ev, v, q, **about(player, alone=True))
