"""`TextWrapper`: the env in words."""

import string
from typing import Any, SupportsFloat

import gymnasium
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from bj_gym._inputs.errors import InputError, shown
from bj_gym.actions import STAND
from bj_gym.envs.single import BlackjackEnv
from bj_gym.formats.replies import play_named
from bj_gym.observation.encoding import Observation
from bj_gym.observation.prompts import prompt_for

_LONGEST = 100_000
_OVER = "The game is over."


class TextWrapper(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Observations are the prompts that a `per_prompt` policy gets, and actions are its replies.

    A reply that names no legal play, or several, stands, and `info["unread_reply"]` is then True.
    Rewards are the env's own.

    Arguments:
        env: `CasinoBlackjack-v0`, with any arguments, or a task that has no bets.
    """

    def __init__(self, env: gymnasium.Env[Observation, int]) -> None:
        game = env.unwrapped
        if not isinstance(game, BlackjackEnv) or game.config.bets:
            raise InputError("TextWrapper takes one CasinoBlackjack-v0; its prompts have no bets")
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._game = game
        self.observation_space = spaces.Text(2000, charset=string.printable)
        self.action_space = spaces.Text(_LONGEST, min_length=0, charset=string.printable)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return self._prompt(), info | {"unread_reply": False}

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise InputError(
                f"an action here is a reply in words, such as 'hit', not {shown(action)}"
            )
        play = play_named(action, int(self._game.views()["legal"][0]))
        _, reward, done, truncated, info = self.env.step(STAND if play is None else play)
        info["unread_reply"] = play is None
        return _OVER if done else self._prompt(), reward, done, truncated, info

    def _prompt(self) -> str:
        (view,) = self._game.views()
        return prompt_for(self._game.config.casinos[view.casino], view)
