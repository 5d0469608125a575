"""`per_prompt`: a policy that answers in words, such as a language model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.values import as_int
from bj_gym._system.progress import progress_bar
from bj_gym.formats.replies import parse_reply
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.game.view import View
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.observation.prompts import prompt_for, situation_codes
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_views import from_views
from bj_gym.policy.per_hand import read_action_probs
from bj_gym.policy.source import Source, WrappedFunction, name_of

ReplyFunction: TypeAlias = Callable[[list[str]], Iterable[object]]


def per_prompt(function: ReplyFunction, batch_size: int = 32) -> WrappedFunction:
    """Make a policy from a function that maps a list of prompts to a list of replies.

    A prompt has the rules, the hand, the up card and the legal plays. Each distinct prompt is
    sent once. A reply must state one legal play, either in a line such as `Answer: hit` or as its
    whole last sentence. Any other reply is played as a stand, and the result counts it as unread.

    Arguments:
        function: returns one reply for each prompt. A reply is text, or a mapping from the plays'
            names to their probabilities.
        batch_size: the maximum number of prompts in one call.

    Returns:
        A policy that bets the minimum. It can still be called like the original function.
    """
    size = as_int("batch_size", batch_size, 1, 10**6)
    source = Source(name_of(function), partial(_bind, function, size), kind="per_prompt")
    return WrappedFunction(function, source)


def _bind(
    function: ReplyFunction, batch_size: int, config: EnvConfig, deterministic: bool
) -> BoundPolicy:
    cache = _ReplyCache(function, batch_size, config.rules)
    policy = from_views(cache.probs, cache.label, name_of(function), config)
    return replace(policy, replies=cache.was_read, sees="prompts")


class _ReplyCache:
    """Sends each distinct prompt to the user's function once, and caches the parsed reply."""

    def __init__(self, function: ReplyFunction, batch_size: int, rules: Rules) -> None:
        self._function, self._name = function, name_of(function)
        self._batch_size, self._rules = batch_size, rules
        self._probs: dict[int, Array] = {}  # keyed by situation code
        self.was_read: list[bool] = []

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        return self.probs(encoding.decode(observations).hands)

    def probs(self, views: Array) -> Array:
        codes, first_rows, inverse = np.unique(situation_codes(views), True, True)
        has_choice = views["legal"][first_rows] % 2**PLAYS > 1 << STAND
        uncached = [i for i in np.flatnonzero(has_choice) if codes[i] not in self._probs]
        with progress_bar(f"asking {self._name}") as update:
            for start in range(0, len(uncached), self._batch_size):
                update(start / len(uncached), f"{len(self.was_read):,} prompts so far")
                batch = uncached[start : start + self._batch_size]
                self._probs |= zip(codes[batch], self._query(views[first_rows[batch]]), strict=True)
        stand_probs = np.eye(PLAYS)[STAND]
        return np.array([self._probs.get(code, stand_probs) for code in codes])[inverse]

    def _query(self, views: Array) -> list[Array]:
        name, prompts = self._name, [prompt_for(self._rules, view) for view in views]
        try:
            output = self._function(prompts)
            is_list = isinstance(output, Iterable) and not isinstance(output, str | Mapping)
            replies = list(output) if is_list else None
        except Exception as error:
            raise InputError(f"{name} raised {type(error).__name__}: {error}") from error
        if replies is None or len(replies) != len(prompts):
            received = short_repr(output) if replies is None else len(replies)
            raise InputError(
                f"for {len(prompts)} prompts, {name} must return as many replies, not {received}"
            )
        return [self._parse_reply(reply, view) for reply, view in zip(replies, views, strict=True)]

    def _parse_reply(self, reply: object, view: View) -> Array:
        """The action probabilities for one reply. Text that cannot be parsed is a stand."""
        probs = np.zeros(PLAYS)
        if isinstance(reply, str):
            play = parse_reply(reply, int(view.legal))
            self.was_read.append(play is not None)
            probs[STAND if play is None else play] = 1
            return probs
        try:
            for action, prob in read_action_probs(reply):
                probs[action] += prob
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self._name} replied {short_repr(reply)}, but a reply must be text, or a mapping "
                f"from the plays' names to probabilities: {error}"
            ) from None
        self.was_read.append(True)
        return probs
