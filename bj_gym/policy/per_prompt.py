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
from bj_gym.actions import PLAYS, STAND
from bj_gym.config import EnvConfig
from bj_gym.formats.replies import play_named
from bj_gym.observation.encoding import Encoding, Observation, hand_views
from bj_gym.observation.prompts import prompt_for, situation_codes
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.per_hand import read_answer
from bj_gym.policy.source import Source, WrappedFunction, name_of
from bj_gym.policy.viewing import from_views
from bj_gym.rules import Rules
from bj_gym.view import View

Replier: TypeAlias = Callable[[list[str]], Iterable[object]]


def per_prompt(function: Replier, batch_size: int = 32) -> WrappedFunction:
    """Make a policy of a function from a list of prompts to a reply for each.

    A prompt has the rules, the hand, the up card and the legal plays. Each different one is asked
    once. A reply is read if a line such as `Answer: hit`, or its whole last sentence, states one
    legal play. Any other reply stands, and the result counts it.

    Arguments:
        function: each of its replies is text, or a mapping of the plays' names to their chances.
        batch_size: the most prompts in one call.

    Returns:
        A policy that bets the minimum. It can still be called as the function was.
    """
    size = as_int("batch_size", batch_size, 1, 10**6)
    source = Source(name_of(function), partial(_bind, function, size), kind="per_prompt")
    return WrappedFunction(function, source)


def _bind(function: Replier, size: int, config: EnvConfig, deterministic: bool) -> BoundPolicy:
    answers = _Answers(function, size, config.rules)
    policy = from_views(answers.probs, answers.label, name_of(function), config)
    return replace(policy, replies=answers.was_read, sees="prompts")


class _Answers:
    def __init__(self, function: Replier, batch_size: int, rules: Rules) -> None:
        self._function, self._name = function, name_of(function)
        self._batch_size, self._rules = batch_size, rules
        self._probs: dict[int, Array] = {}  # by situation
        self.was_read: list[bool] = []

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        return self.probs(hand_views(encoding.decode(observations)))

    def probs(self, views: Array) -> Array:
        codes, firsts, places = np.unique(situation_codes(views), True, True)
        has_choice = views["legal"][firsts] % 2**PLAYS > 1 << STAND
        new = [at for at in np.flatnonzero(has_choice) if codes[at] not in self._probs]
        with progress_bar(f"asking {self._name}") as update:
            for first in range(0, len(new), self._batch_size):
                update(first / len(new), f"{len(self.was_read):,} prompts so far")
                batch = new[first : first + self._batch_size]
                self._probs |= zip(codes[batch], self._ask(views[firsts[batch]]), strict=True)
        stands = np.eye(PLAYS)[STAND]
        return np.array([self._probs.get(code, stands) for code in codes])[places]

    def _ask(self, views: Array) -> list[Array]:
        name, prompts = self._name, [prompt_for(self._rules, view) for view in views]
        try:
            given = self._function(prompts)
            is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
            replies = list(given) if is_list else None
        except Exception as error:
            raise InputError(f"{name} raised {type(error).__name__}: {error}") from error
        if replies is None or len(replies) != len(prompts):
            got = short_repr(given) if replies is None else len(replies)
            raise InputError(
                f"for {len(prompts)} prompts, {name} must list as many replies, not {got}"
            )
        return [self._read(reply, view) for reply, view in zip(replies, views, strict=True)]

    def _read(self, reply: object, view: View) -> Array:
        probs = np.zeros(PLAYS)
        if isinstance(reply, str):
            play = play_named(reply, int(view.legal))
            self.was_read.append(play is not None)
            probs[STAND if play is None else play] = 1
            return probs
        try:
            for action, prob in read_answer(reply):
                probs[action] += prob
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self._name} replied {short_repr(reply)}, but a reply is text, or chances by "
                f"the plays' names: {error}"
            ) from None
        self.was_read.append(True)
        return probs
