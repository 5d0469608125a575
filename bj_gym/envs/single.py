"""The Gymnasium envs."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, Self, SupportsFloat

import gymnasium
import numpy as np

from bj_gym._compiled.jit import specialised
from bj_gym._compiled.records import Array, copy_records, new_records, writable
from bj_gym._inputs.values import as_seed
from bj_gym.engine.redeal import redeal
from bj_gym.engine.state import seed_tables
from bj_gym.envs import errors
from bj_gym.envs.drawing import render_table, table_as_png
from bj_gym.envs.mixins import METADATA, DealsFromGenerator, HasConfig, shoe_seed
from bj_gym.envs.stepping import NO_ACTION, TAKE_OVER, step_one
from bj_gym.envs.tables import others_plays, read_options, set_up, step_configs, tables_for
from bj_gym.game.counting import CountSource
from bj_gym.game.env_config import EnvConfig, read_config
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.view import View
from bj_gym.game.wagers import DEFAULT_BETS
from bj_gym.observation.encoding import Observation, encoding_of

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_step_one = specialised(step_one)
_MAX_SEEDED_RESETS = 20


class BlackjackEnv(HasConfig, DealsFromGenerator, gymnasium.Env[Observation, int]):
    """`CasinoBlackjack-v0`: one seat at a casino table, betting the minimum.

    Observations: by default a `Box` of 51 numbers, which encode the hand, the dealer's up card, the
    legal actions and the card count. `layout` gives the position of each feature.

    Actions: `Discrete(6)`, as listed in `Action`. When the dealer shows an ace and the rules offer
    insurance, the first step takes or declines it. A round with no decision still has one step, in
    which only `STAND` is legal.

    Rewards: measured in minimum bets. A round's rewards add up to its profit. A finished split hand
    is rewarded with an estimate of its profit at once, and with the difference when it is settled.

    Episodes: one round, or one whole shoe. The shoe persists across episodes, so `reset()` keeps
    dealing from it. `reset(seed=s)` starts a new shoe.
    `reset(options={"cards": "A T 9 7"})` deals those cards first, and
    `reset(options={"hand": "T 6", "up": "T", "true_count": 4})` starts from that state.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`. Given a list of these, the env
            picks one at random at every shuffle.
        observation: "vector" (a flat Box), "dict" or "discrete" (MultiDiscrete).
        count: the counting system whose count is observed, as a name or as ten tags. None hides
            the count and the fraction of the shoe that has been dealt.
        composition: if True, also observe the fraction of the unseen cards that has each value.
        show_cards: if True, also observe the cards seen since the last observation. This requires
            `episode="shoe"`.
        observe_rules: if True, also observe the table's rules.
        episode: "round", or "shoe" for an episode that lasts until the next shuffle.
        shuffle: "cut-card" to shuffle at the cut card, or "round" to shuffle before every round.
        reward: "payout" for the money won, or "expected" for each hand's expected payout over the
            dealer's cards, which has the same mean and less variance.
        on_illegal: "stand" replaces an illegal action with a stand and sets
            `info["illegal_action"]`. "raise" raises an error instead.
        other_players: the number of other players, 0 to 6. They follow basic strategy, and act
            before the agent.
        render_mode: None, "ansi", "human" or "rgb_array".
    """

    metadata = METADATA

    def __init__(
        self,
        rules: RulesSource | Sequence[RulesSource] = "stardust",
        *,
        observation: str = "vector",
        count: CountSource | None = "hi-lo",
        composition: bool = False,
        show_cards: bool = False,
        observe_rules: bool = False,
        episode: str = "round",
        shuffle: str = "cut-card",
        reward: str = "payout",
        on_illegal: str = "stand",
        other_players: int = 0,
        render_mode: str | None = None,
        **unknown: Any,
    ) -> None:
        self._set_up(read_config(_given(locals()), betting=False))

    def _set_up(self, config: EnvConfig) -> None:
        self.config, self.render_mode = config, config.render_mode
        self.encoding, self._strict = encoding_of(config), config.on_illegal == "raise"
        self._actions, self._size = self.encoding.actions, self.encoding.size
        self._is_vector = config.observation == "vector"
        self.observation_space = self.encoding.space()
        self.action_space = gymnasium.spaces.Discrete(self._actions)  # type: ignore[assignment]
        self._tables, self._step_configs = tables_for(config, 1), step_configs(config)
        self._plays, self._views = others_plays(config), new_records(View)
        self._seeded = self._live = False
        self._seeded_resets = 0  # consecutive episodes that began with a seeded reset

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options or seed is not None or not self._seeded or self._has_new_generator:
            observation, _, _, _, info = self._step(self._new_shoe(seed, options))
            return observation, info | {"action": NO_ACTION}
        self._seeded_resets = 0
        observation, _, _, _, info = self._step(NO_ACTION)
        return observation, info

    def step(self, action: int) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        number = errors.checked_action(action, self._actions)
        if not self._live:
            raise errors.reset_needed()
        if self._strict and not self._views["legal"][0] >> number & 1:
            raise errors.illegal_action(number, int(self._views["legal"][0]))
        return self._step(number)

    def action_masks(self) -> Array:
        """A boolean mask of the legal actions, as sb3-contrib's MaskablePPO expects."""
        return np.asarray(self.encoding.masks(self._views)[0])

    def views(self) -> Array:
        """A copy of the seat's `View` record, for `Strategy.act`. Its layout may change."""
        return copy_records(self._views)

    def resample(self, seed: int | None = None) -> Self:
        """Return a copy of the env in which every card hidden from the agent is dealt again.

        Use this for planning. `deepcopy` keeps the order of the shoe, so a search over deep copies
        would see the future cards.
        """
        if not self._seeded:
            raise errors.reset_needed()
        self.config.check_hides_no_cards("resample")
        clone = copy.copy(self)  # `__setstate__` gives it arrays of its own.
        redeal(clone._tables[0], None if seed is None else as_seed(seed))
        clone._np_random, clone._np_random_seed = np.random.default_rng(seed), -1
        clone._has_new_generator = False
        return clone

    def tables(self) -> tuple[Array, Array]:
        """The engine's table and the seat's view, for `action_values`. Their layouts may change."""
        return self._tables, self._views

    def render(self) -> Any:
        return render_table(self._tables[0], self.render_mode)

    def _new_shoe(self, seed: int | None, options: dict[str, Any] | None) -> int:
        request = read_options(self.encoding, options)
        if seed is not None or not self._seeded or self._has_new_generator:
            super().reset(seed=None if seed is None else as_seed(seed))
            seed_tables(self._tables, shoe_seed(self))
            self._seeded, self._has_new_generator = True, False
        is_reseeded = seed is not None and request is None and not self._live
        self._seeded_resets = self._seeded_resets + 1 if is_reseeded else 0
        if self._seeded_resets == _MAX_SEEDED_RESETS and _counts_across_episodes(self.config):
            warnings.warn(
                "every reset is being seeded, so each round has a fresh shoe and there is nothing "
                'to count; pass episode="shoe", or seed only the first reset',
                stacklevel=3,
            )
        return TAKE_OVER if set_up(self.encoding, self._tables, {0: request}) else NO_ACTION

    def _step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        vector, mask = np.empty(self._size, _FLOAT32), np.empty(self._actions, _INT8)
        played, reward, payout, done, running, true, depletion = _step_one(
            self._tables, self._step_configs, self._plays, self._views, action, vector, mask
        )
        if self.encoding.has_extra_features:
            self.encoding.add_extra_features(self._views, vector[None])
        self._live = not done
        info = {
            "action_mask": mask,
            "action": played,
            "illegal_action": played != action,
            "payout": payout,
            "running_count": running,
            "true_count": true,
            "depletion": depletion,
        }
        if self.render_mode == "human":
            self.render()
        observation = vector if self._is_vector else self.encoding.encode_one(self._views)
        return observation, reward, done, False, info

    def _repr_png_(self) -> bytes | None:
        return table_as_png(self._tables[0]) if self._seeded else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state))


class BettingEnv(BlackjackEnv):
    """`CasinoBlackjackBetting-v0`: the same game, with a bet to choose before each round.

    Observations: the same as in `CasinoBlackjack-v0`, followed by the current bet, the legal bets,
    and the bankroll and rounds left if they are set. A shuffle always happens before the
    observation on which the agent bets.

    Actions: `Discrete(6 + len(bets))`. Action `6 + i` places `bets[i]`. When a bet is due, an
    illegal action places the smallest bet.

    Rewards: the profit, in minimum bets, unless `utility` selects another reward.

    This env takes every argument of `CasinoBlackjack-v0`, except that `episode` defaults to "shoe".
    It also takes the following.

    Arguments:
        bets: the bet sizes that the agent chooses from, in minimum bets.
        bankroll: the money at the start of each episode, in minimum bets, or None for no limit.
            The bankroll is observed, and it limits bets, doubles, splits and insurance. The
            episode ends when the bankroll cannot cover the smallest bet.
        utility: "linear" rewards the profit. "log" rewards the change in the log of the bankroll.
            "goal" rewards 1 on reaching the goal, and 0 otherwise.
        goal: the bankroll, in minimum bets, at which the episode ends; or None.
        rounds: the number of rounds in an episode, which is then called a session; or None. Use it
            instead of `episode`. A session continues through shuffles, and the number of rounds
            left is observed.
    """

    def __init__(
        self,
        rules: RulesSource | Sequence[RulesSource] = "stardust",
        *,
        bets: Sequence[float] | str = DEFAULT_BETS,
        bankroll: float | None = None,
        utility: str = "linear",
        goal: float | None = None,
        rounds: int | None = None,
        observation: str = "vector",
        count: CountSource | None = "hi-lo",
        composition: bool = False,
        show_cards: bool = False,
        observe_rules: bool = False,
        episode: str | None = None,
        shuffle: str = "cut-card",
        reward: str = "payout",
        on_illegal: str = "stand",
        other_players: int = 0,
        render_mode: str | None = None,
        **unknown: Any,
    ) -> None:
        self._set_up(read_config(_given(locals()), betting=True))


def _counts_across_episodes(config: EnvConfig) -> bool:
    if config.episode != "round" or config.rules.infinite or not config.dealt[0].penetration:
        return False
    return bool(config.count or config.composition)


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Collect a constructor's arguments, including unknown ones for `read_config` to report."""
    named = {name: value for name, value in arguments.items() if name not in ("self", "unknown")}
    return {**named, **arguments["unknown"]}
