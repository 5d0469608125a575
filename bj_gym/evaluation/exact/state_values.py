"""`policy_values`: the exact values that Monte Carlo and TD methods estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bj_gym._system.frames import frame_of
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.evaluation.results import Result, result_fields
from bj_gym.formats.q_tables import TextbookState
from bj_gym.game.actions import PLAYS, STAND, Action
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.rules import read_shoe
from bj_gym.game.view import legal_masks
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions, playing_alone
from bj_gym.loading.sources import PolicySource
from bj_gym.solver.policies import evaluate_policy
from bj_gym.solver.solution import game_of
from bj_gym.strategy.chart import every_hand

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class PolicyValues(Result):
    """A policy's values in bets, keyed by the textbook state (total, up card, usable ace).

    Attributes:
        ev: the expected return of a round.
        v: the value of each state.
        q: for each state, the value of making each legal play and then following the policy.
    """

    ev: float
    v: dict[TextbookState, float]
    q: dict[TextbookState, dict[Action, float]]

    def __repr__(self) -> str:
        return f"PolicyValues(ev={self.ev:.6f}, {len(self.v)} states, {self.conditions!r})"

    def to_frame(self) -> "DataFrame":
        """Return a pandas DataFrame with each state's value and action values."""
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

    A state's value is the mean over all unsplit hands with that total, weighted by how often the
    policy holds each. It is conditional on any peek by the dealer having found no natural. A Monte
    Carlo average converges to this value.

    Arguments:
        policy: a built-in policy's name, a model, a function, a file, or anything else that
            `load_policy` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        shoe: how many cards of each value the shoe holds before the deal, as ten numbers from ace
            to ten. The default is a full shoe.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.

    Returns:
        A `PolicyValues`, with `v` and `q` by (total, up card, usable ace).
    """
    options = PolicyOptions(rules, env_kwargs, deterministic=deterministic)
    player = bind(policy, playing_alone(options))
    game = game_of(player.rules, read_shoe(shoe, player.rules))
    evaluation = evaluate_policy(game, repeatable(player), every_split=True)
    # A tiny weight on every hand gives values to the states that the policy never reaches.
    weights = (evaluation.visits + 1e-15 * every_hand(game)[1])[..., None]
    legal, alive = legal_masks(evaluation.legal, PLAYS), game.hand_values.alive[..., None]
    v, q = {}, {}
    for total, soft in sorted(
        {*zip(game.hands.total.tolist(), game.hands.soft.tolist(), strict=True)}
    ):
        in_state = (game.hands.total == total) & (game.hands.soft == soft)
        weighted_values, visits = (
            (weights * evaluation.values)[in_state],
            (weights * alive)[in_state],
        )
        value_sums = (weighted_values * evaluation.policy[in_state]).sum(axis=(0, 2))
        sums, counts = (
            (weighted_values * legal[in_state]).sum(axis=0),
            (visits * legal[in_state]).sum(axis=0),
        )
        for up in np.flatnonzero(counts[:, STAND] > 0).tolist():
            state = total, up + 1, int(soft)
            v[state] = float(value_sums[up] / counts[up, STAND])
            q[state] = {a: float(sums[up, a] / counts[up, a]) for a in Action if counts[up, a] > 0}
    return PolicyValues(evaluation.ev, v, q, **result_fields(player, alone=True))
