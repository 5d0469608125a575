"""`policy_values`: the exact figures that Monte Carlo and TD methods estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bj_gym._system.frames import frame_of
from bj_gym.actions import PLAYS, STAND, Action
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.evaluation.results import Result, result_fields
from bj_gym.formats.q_tables import TextbookState
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.rules import RulesSource, read_shoe
from bj_gym.solver.policies import evaluate_policy
from bj_gym.solver.solution import game_of
from bj_gym.strategy.chart import every_hand
from bj_gym.view import legal_masks

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class PolicyValues(Result):
    """A policy's values in bets, by the textbook's state: (total, up card, usable ace).

    Attributes:
        ev: the value of a round.
        v: the value of each state.
        q: for each state, the value of each legal play when the policy plays on.
    """

    ev: float
    v: dict[TextbookState, float]
    q: dict[TextbookState, dict[Action, float]]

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
    """Compute the exact state and action values of a memoryless policy.

    A state stands for all the unsplit hands with its total, weighed by how often the policy holds
    them, once any peek has found nothing. That is what a Monte Carlo average tends to.

    Arguments:
        policy: a built-in's name, a model, a function, a file, or whatever else `load_policy`
            takes.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        shoe: the ten counts of the cards before the deal, ace to ten; a fresh shoe if None.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.
        deterministic: False plays by the policy's chances, and not by its likeliest action.

    Returns:
        A `PolicyValues`, with `v` and `q` by (total, up card, usable ace).
    """
    player = bind(policy, PolicyOptions(rules, env_kwargs, deterministic=deterministic))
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
    return PolicyValues(found.ev, v, q, **result_fields(player, alone=True))
