"""The Gymnasium envs."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, Self, SupportsFloat

import gymnasium
import numpy as np

from bj_gym._compiled.jit import specialised
from bj_gym._compiled.records import Array, new_records, writable
from bj_gym._inputs.values import as_seed
from bj_gym.config import EnvConfig, read_config
from bj_gym.counting import CountSource
from bj_gym.engine.redeal import redeal
from bj_gym.engine.state import seed_tables
from bj_gym.envs import errors
from bj_gym.envs.base import METADATA, DealsFromGenerator, HasConfig, shoe_seed
from bj_gym.envs.drawing import render_table, table_as_png
from bj_gym.envs.stepping import NO_ACTION, step_one
from bj_gym.envs.tables import others_plays, read_options, set_up, step_configs, tables_for
from bj_gym.observation.encoding import Observation, encoding_of, row_of_batch
from bj_gym.rules import RulesSource
from bj_gym.view import View
from bj_gym.wagers import DEFAULT_BETS

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_step_one = specialised(step_one)
_LONE_ROUNDS = 20


class BlackjackEnv(HasConfig, DealsFromGenerator, gymnasium.Env[Observation, int]):
    """`CasinoBlackjack-v0`: one seat at a casino table, betting the minimum.

    Observations: by default a `Box` of 51 numbers, which show the hand, the dealer's up card, the
    legal actions and the count. `layout` says where each is.

    Actions: `Discrete(6)`, as in `Action`. Against an ace, the first step takes or declines
    insurance. A round without a decision is one step, on which only `STAND` is legal.

    Rewards: in minimum bets. They add up to the round's profit. A split hand that is finished gets
    its usual win at once, as an advance, and the difference at the showdown.

    Episodes: a round, or a shoe. The shoe lasts across episodes: `reset()` deals on,
    `reset(seed=s)` starts a new one, and `reset(options={"cards": "A T 9 7"})` stacks it.
    `reset(options={"hand": "T 6", "up": "T", "true_count": 4})` starts from that state.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`; or a list of them, from
            which one is drawn at every shuffle.
        observation: "vector" (a flat Box), "dict" or "discrete" (MultiDiscrete).
        count: a counting system's name, ten tags, or None to hide count and depletion.
        composition: True adds each value's share of the unseen cards.
        show_cards: True adds the cards seen since the last observation; needs episode="shoe".
        observe_rules: True adds the table's rules.
        episode: "round", or "shoe" to run until the shuffle.
        shuffle: "cut-card", or "round" to deal every round from a fresh shoe.
        reward: "payout", or "expected" for each hand's mean over the dealer's cards.
        on_illegal: "stand" (and flag it in `info`), or "raise".
        other_players: 0 to 6 seats that play basic strategy first.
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
        self._lone_rounds = 0  # in a row, each on a shoe of its own

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options or seed is not None or not self._seeded or self._has_new_generator:
            observation, _, _, _, info = self._advance(self._new_shoe(seed, options))
            return observation, info | {"action": NO_ACTION}
        self._lone_rounds = 0
        observation, _, _, _, info = self._advance(NO_ACTION)
        return observation, info

    def step(self, action: int) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        number = errors.checked_action(action, self._actions)
        if not self._live:
            raise errors.reset_needed()
        if self._strict and not self._views["legal"][0] >> number & 1:
            raise errors.illegal_action(number, int(self._views["legal"][0]))
        return self._advance(number)

    def action_masks(self) -> Array:
        """Which actions are legal, as booleans, for MaskablePPO."""
        return np.asarray(self.encoding.masks(self._views)[0])

    def views(self) -> Array:
        """What the seat may know, for `Strategy.act`. The record's layout may change."""
        return self._views.copy()

    def resample(self, seed: int | None = None) -> Self:
        """A copy of the game as this seat knows it, with all that it has not seen dealt anew.

        `deepcopy` keeps the order of the shoe, so a search over its copies would see the future.
        """
        if not self._seeded:
            raise errors.reset_needed()
        self.config.check_hides_no_cards("resample")
        twin = copy.copy(self)  # `__setstate__` gives it arrays of its own.
        redeal(twin._tables[0], None if seed is None else as_seed(seed))
        twin._np_random, twin._np_random_seed = np.random.default_rng(seed), -1
        twin._has_new_generator = False
        return twin

    def tables(self) -> tuple[Array, Array]:
        """The engine's table and the seat's view, for `action_values`. Their layouts may change."""
        return self._tables, self._views

    def render(self) -> Any:
        return render_table(self._tables[0], self.render_mode)

    def _new_shoe(self, seed: int | None, options: dict[str, Any] | None) -> int:
        asked = read_options(self.config, options)
        if seed is not None or not self._seeded or self._has_new_generator:
            super().reset(seed=None if seed is None else as_seed(seed))
            seed_tables(self._tables, shoe_seed(self))
            self._seeded, self._has_new_generator = True, False
        is_lone = seed is not None and asked is None and not self._live
        self._lone_rounds = self._lone_rounds + 1 if is_lone else 0
        if self._lone_rounds == _LONE_ROUNDS and _counts_across_episodes(self.config):
            warnings.warn(
                "every reset is being seeded, so each round has a fresh shoe and there is nothing "
                'to count; pass episode="shoe", or seed the first reset alone',
                stacklevel=3,
            )
        return set_up(self.config, self._tables, asked)

    def _advance(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        vector, mask = np.empty(self._size, _FLOAT32), np.empty(self._actions, _INT8)
        played, reward, payout, done, running, true, depletion = _step_one(
            self._tables, self._step_configs, self._plays, self._views, action, vector, mask
        )
        if self.encoding.has_rest:
            self.encoding.add_rest(self._views, vector[None])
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
        observation = (
            vector if self._is_vector else row_of_batch(self.encoding.encode(self._views), 0)
        )
        return observation, reward, done, False, info

    def _repr_png_(self) -> bytes | None:
        return table_as_png(self._tables[0]) if self._seeded else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state))


class BettingEnv(BlackjackEnv):
    """`CasinoBlackjackBetting-v0`: the same game, with a bet to choose before each round.

    Observations: those of `CasinoBlackjack-v0`, and then the bet, the legal bets, and any bankroll
    and rounds left. Any shuffle comes before the bet's observation.

    Actions: `Discrete(6 + len(bets))`. Action `6 + i` places `bets[i]`, and an illegal action in
    its place bets the smallest.

    Rewards: what is won, in minimum bets, unless `utility` says otherwise.

    It takes the arguments of `CasinoBlackjack-v0`, with "shoe" as the default `episode`, and these.

    Arguments:
        bets: the choice of bets, in minimum bets.
        bankroll: None, or what each episode starts with, in minimum bets. It is observed, it
            limits bets, doubles, splits and insurance, and ruin ends the episode.
        utility: "linear"; "log" to reward the change in the log of the bankroll; or "goal" to
            pay 1 on reaching the goal, and nothing else.
        goal: None, or the money, in minimum bets, at which an episode ends.
        rounds: None, or the length of a session, in place of `episode`. A session goes on
            through shuffles, and the rounds left are observed.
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
    """A constructor's arguments, with any unknown ones, for which the config has a message."""
    named = {name: value for name, value in arguments.items() if name not in ("self", "unknown")}
    return {**named, **arguments["unknown"]}
