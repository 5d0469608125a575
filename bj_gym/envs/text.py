"""`TextWrapper`: the env with text observations and actions, for language models."""

import string
from collections.abc import Sequence
from functools import partial
from typing import Any, SupportsFloat

import gymnasium
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector.utils import read_from_shared_memory

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym.envs.single import BlackjackEnv
from bj_gym.formats.replies import UNREAD_COST, parse_reply
from bj_gym.game.actions import STAND
from bj_gym.observation.encoding import Observation
from bj_gym.observation.prompts import prompt_for

_MAX_LENGTH = 100_000
_OVER = "The game is over."


class AnyText(spaces.Text):
    """A text space that accepts any character. `charset` is for sampling and shared memory."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and self.min_length <= len(x) <= self.max_length


@read_from_shared_memory.register(AnyText)
class _SharedTexts(Sequence[str]):
    """A live view of the text observations in an async vector env's shared memory.

    `AsyncVectorEnv` reads its shared memory once, and copies the result at every step. That works
    for arrays, which are views, but Gymnasium's texts are snapshots. This class rereads on each
    use.
    """

    def __init__(self, space: AnyText, shared_memory: Any, n: int = 1) -> None:
        self._read = partial(read_from_shared_memory.dispatch(spaces.Text), space, shared_memory, n)

    def __len__(self) -> int:
        return len(self._read())

    def __getitem__(self, place: Any) -> Any:
        return self._read()[place]

    def __deepcopy__(self, memo: object) -> Any:
        return self._read()


class TextWrapper(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Wraps the env for a language model: observations are prompts, and actions are replies.

    The prompts are the same ones that a `per_prompt` policy receives, and the rewards are the
    env's. A reply that cannot be parsed is played as a stand, costs one bet, and sets
    `info["unread_reply"]` to True.

    Arguments:
        env: `CasinoBlackjack-v0`, with any arguments, or a task that has no bets.
    """

    def __init__(self, env: gymnasium.Env[Observation, int]) -> None:
        game = env.unwrapped
        if not isinstance(game, BlackjackEnv) or game.config.bets:
            raise InputError("TextWrapper needs a single CasinoBlackjack-v0 env, with no bets")
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._game = game
        self.observation_space = AnyText(2000, charset=string.printable)
        self.action_space = AnyText(_MAX_LENGTH, min_length=0, charset=string.printable)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return self._prompt(), info | {"unread_reply": False}

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise InputError(
                f"an action here is a reply in words, such as 'hit', not {short_repr(action)}"
            )
        play = parse_reply(action, int(self._game.views()["legal"][0]))
        _, reward, done, truncated, info = self.env.step(STAND if play is None else play)
        info["unread_reply"] = play is None
        reward = float(reward) - (UNREAD_COST if play is None else 0)
        return _OVER if done else self._prompt(), reward, done, truncated, info

    def _prompt(self) -> str:
        (view,) = self._game.views()
        return prompt_for(self._game.config.casinos[view.casino], view)
