"""`TextbookBlackjack-v0`: this engine, with the spaces of Gymnasium's `Blackjack-v1`."""

import copy
from functools import cached_property
from typing import Any, Self, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bj_gym._compiled.records import Array, dtype_of
from bj_gym._inputs.values import as_seed
from bj_gym.engine.shoe import value_of
from bj_gym.engine.state import DEALER
from bj_gym.envs import errors
from bj_gym.envs.batch import Outcome
from bj_gym.envs.mixins import METADATA, DealsFromGenerator, shoe_seed
from bj_gym.envs.single import BlackjackEnv
from bj_gym.envs.vector import BlackjackVectorEnv
from bj_gym.formats.q_tables import TextbookState
from bj_gym.game.env_config import EnvConfig, check_arguments
from bj_gym.game.rule_loading import RulesSource, hit_or_stand_rules, textbook_rules
from bj_gym.game.rules import Rules
from bj_gym.game.view import View
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.solver.transitions import Process, Transition, hit_or_stand

_FIELDS = "total", "up", "soft"
_TOTAL, _UP, _SOFT = (dtype_of(View).fields[field][1] for field in _FIELDS)  # type: ignore[index]
_LAYOUT = {"total": slice(0, 1), "up_card": slice(1, 2), "soft": slice(2, 3)}


class TextbookEnv(DealsFromGenerator, gymnasium.Env[TextbookState, int]):
    """The game of Example 5.1 in Sutton and Barto's book, and of Gymnasium's `Blackjack-v1`.

    Observations: (the player's total, the dealer's up card with 1 for an ace, 1 if the player has
    an ace that counts 11), as a `Tuple` of `Discrete(32)`, `Discrete(11)` and `Discrete(2)`.

    Actions: `Discrete(2)`; 0 stands, and 1 hits.

    Rewards: an episode is one round, and its last step is rewarded with the round's profit.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`. Whatever the rules, the
            player never insures, doubles, splits or surrenders.
        sab: as in `Blackjack-v1`. If False, a player's natural only ties a drawn 21.
        natural: if True and `sab` is False, a winning natural pays 3:2. It is ignored with `sab`.
        reward: "payout", or "expected" for the hand's expected payout over the dealer's cards.
        render_mode: None, "ansi", "human" or "rgb_array".
    """

    metadata = METADATA

    def __init__(
        self,
        rules: RulesSource = "sutton-barto",
        *,
        sab: bool = True,
        natural: bool = False,
        reward: str = "payout",
        render_mode: str | None = None,
        **unknown: Any,
    ) -> None:
        check_arguments(unknown, ("rules", "sab", "natural", "reward", "render_mode"))
        self._rules, self.sab, self.natural = textbook_rules(rules, sab, natural), sab, natural
        two_plays = hit_or_stand_rules(self._rules)
        self._game = BlackjackEnv(two_plays, count=None, reward=reward, render_mode=render_mode)
        self.render_mode = self._game.render_mode
        self.observation_space = spaces.Tuple(map(spaces.Discrete, (32, 11, 2)))  # type: ignore[assignment]
        self.action_space = spaces.Discrete(2)  # type: ignore[assignment]

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def bj_gym_rules(self) -> Rules:
        """An alias of `rules` that a wrapper's own `rules` attribute cannot shadow."""
        return self._rules

    @property
    def config(self) -> EnvConfig:
        """The config of the underlying `BlackjackEnv`, which allows only hitting and standing."""
        return self._game.config

    @property
    def encoding(self) -> Encoding:
        return self._game.encoding

    @property
    def P(self) -> dict[int, dict[int, list[Transition]]]:
        """The transition model, as in Gymnasium's toy-text envs.

        `P[state][action]` is a list of `(probability, next_state, reward, done)`.
        """
        return self._process.transitions

    @property
    def initial_state_distrib(self) -> Array:
        """The probability that an episode starts in each state of `P`."""
        return self._process.start

    @property
    def states(self) -> list[TextbookState | None]:
        """The observation in each state of `P`. The last entry, None, is the terminal state."""
        return self._process.states

    @property
    def natural_states(self) -> list[int]:
        """The states of `P` that hold a natural. Their observations equal a drawn soft 21's."""
        return self._process.naturals

    @cached_property
    def _process(self) -> Process:
        return hit_or_stand(self._game.config.rules)

    @property
    def player(self) -> list[int]:
        """The values of the player's cards, with 1 for an ace, as `Blackjack-v1` keeps them."""
        return self._cards_of(0)

    @property
    def dealer(self) -> list[int]:
        """The values of the dealer's cards, with 1 for an ace. The hole card is second."""
        return self._cards_of(DEALER)

    def _cards_of(self, holder: int) -> list[int]:
        table = self.tables()[0][0]
        cards = table.cards[table.round_start : table.position]
        return [value_of(card) for card in cards[table.holders[: len(cards)] == holder]]

    @property
    def layout(self) -> dict[str, slice]:
        return dict(_LAYOUT)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[TextbookState, dict[str, Any]]:
        super().reset(seed=None if seed is None else as_seed(seed))
        is_new = seed is not None or self._game._np_random is None or self._has_new_generator
        self._game.reset(seed=shoe_seed(self) if is_new else None, options=options)
        self._has_new_generator = False
        return self._get_obs(), {}

    def step(self, action: int) -> tuple[TextbookState, SupportsFloat, bool, bool, dict[str, Any]]:
        number = int(action) if isinstance(action, np.bool_) else action
        _, reward, done, _, _ = self._game.step(errors.checked_action(number, 2))
        return self._get_obs(), reward, done, False, {}

    def views(self) -> Array:
        """A copy of the seat's `View` record, for `Strategy.act`."""
        return self._game.views()

    def tables(self) -> tuple[Array, Array]:
        """The engine's table and the seat's view; see `BlackjackEnv.tables`."""
        return self._game.tables()

    def resample(self, seed: int | None = None) -> Self:
        """Return a copy with the hidden cards dealt again; see `BlackjackEnv.resample`."""
        clone = copy.copy(self)
        clone._game = self._game.resample(seed)
        return clone

    def render(self) -> Any:
        return self._game.render()

    def _repr_png_(self) -> bytes | None:
        return self._game._repr_png_()

    def _get_obs(self) -> TextbookState:
        read = self._game._views.view(np.int8).item  # Reading a record's fields is much slower.
        return read(_TOTAL), read(_UP), read(_SOFT)


class TextbookVectorEnv(BlackjackVectorEnv):
    """`num_envs` tables of `TextbookBlackjack-v0`, stepped by one compiled call.

    It takes the arguments of the single env, and those that `BlackjackVectorEnv` adds. As in
    Gymnasium's own vector envs, `reset(seed=s)` gives table `i` the seed `s + i`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = "next-step",
        max_episode_steps: int | None = None,
        threads: int = 1,
        **arguments: Any,
    ) -> None:
        self._single = TextbookEnv(**arguments)
        game = self._single.config.all_kwargs
        super().__init__(num_envs, autoreset_mode, max_episode_steps, threads, **game)
        self.single_observation_space = self._single.observation_space
        self.single_action_space = self._single.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def layout(self) -> dict[str, slice]:
        return dict(_LAYOUT)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        if seed is not None and np.ndim(seed) == 0:
            VectorEnv.reset(self, seed=(first := as_seed(seed)))
            seed = range(first, first + self.num_envs)
        return super().reset(seed=seed, options=options)

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        given = np.asarray(actions)
        if given.size and (given.dtype.kind not in "iub" or np.count_nonzero(given >> 1)):
            wrong = next((x for x in given.flat if x not in (0, 1)), given.flat[0])
            raise errors.no_such_action(np.asarray(wrong).item(), 2)
        return super().step(given)

    def action_masks(self) -> Array:
        return super().action_masks()[:, :2]

    def _observed(self, outcome: Outcome) -> Observation:
        return tuple(self._batch.views[field].astype(np.int64) for field in _FIELDS)

    def _with_masks(self, info: dict[str, Array], given: Array) -> dict[str, Any]:
        return {}
