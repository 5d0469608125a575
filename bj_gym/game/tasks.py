"""The benchmark's tasks, each of which is registered as a Gymnasium env id."""

import re
from typing import Any, NamedTuple

import gymnasium

from bj_gym._inputs.errors import slug, unknown
from bj_gym.game.wagers import env_id_for

_ID_AFFIXES = r"^bj.gym/|-v0$"
REGRET, SHARE, GIVEN_UP = "regret", "share of the ceiling", "chance given up"
LEAD = "lead over basic strategy"


class Task(NamedTuple):
    env_kwargs: dict[str, Any]
    steps: int  # the training budget, in env steps summed over all tables

    @property
    def scored_rules(self) -> Any:
        """The rules for scoring. A task that trains on "train-pool" is scored on "test-pool"."""
        return "test-pool" if self.env_kwargs["rules"] == "train-pool" else self.env_kwargs["rules"]

    @property
    def measure(self) -> str:
        if "goal" in self.env_kwargs:
            return GIVEN_UP
        if "bets" in self.env_kwargs:
            return SHARE
        return REGRET if self.env_kwargs.get("shuffle") == "round" else LEAD

    @property
    def higher_is_better(self) -> bool:
        return self.measure in (SHARE, LEAD)

    @property
    def is_share(self) -> bool:
        """Whether the score is a share of the ceiling."""
        return self.measure == SHARE

    @property
    def digits(self) -> int:
        """The number of decimal places, in percent, needed to tell good scores apart."""
        return {REGRET: 4, LEAD: 3, GIVEN_UP: 2, SHARE: 1}[self.measure]


_PLAY: dict[str, Any] = {"rules": "stardust", "reward": "expected", "shuffle": "round"}
_COUNT: dict[str, Any] = {"rules": "stardust", "reward": "expected", "bets": (1, 2, 4, 8)}
_MEMORY = _COUNT | {"count": None, "show_cards": True}
_GOAL: dict[str, Any] = {
    "rules": {"decks": "inf", "max_hands": 1, "insurance": False},
    "bets": (1, 2, 4, 8),
}
_POOL: dict[str, Any] = {"rules": "train-pool", "count": None, "observe_rules": True}
_ONE_DECK = {"rules": {"base": "stardust", "decks": 1}}
_EIGHT_DECKS = {"rules": {"base": "stardust", "decks": 8, "penetration": 0.9}}
_SESSION = {"bankroll": 20, "goal": 40, "rounds": 10, "utility": "goal"}
TASKS = {
    "play": Task(_PLAY, 10**8),
    "play-payout": Task(_PLAY | {"reward": "payout"}, 10**8),
    "shoe": Task({"rules": "stardust", "reward": "expected"}, 10**8),
    "casinos": Task(_PLAY | _POOL, 10**8),
    "count": Task(_COUNT, 5 * 10**8),
    "memory-short": Task(_MEMORY | _ONE_DECK, 5 * 10**8),
    "memory": Task(_MEMORY, 5 * 10**8),
    "memory-long": Task(_MEMORY | _EIGHT_DECKS, 5 * 10**8),
    "memory-payout": Task(_MEMORY | {"reward": "payout"}, 5 * 10**8),
    "goal": Task(_GOAL | _SESSION, 10**8),
}


def task_name(given: object) -> str:
    """The name of the task with this name or env id. An unknown task raises `InputError`."""
    if name := find_task(given):
        return name
    raise unknown("task", re.sub(_ID_AFFIXES, "", str(given)), TASKS)


def find_task(given: object) -> str | None:
    """The name of the task with this name or env id, or None if there is no such task."""
    return next((x for x in TASKS if slug(x) == slug(re.sub(_ID_AFFIXES, "", str(given)))), None)


def register_tasks() -> None:
    for name, task in TASKS.items():
        base = gymnasium.spec(env_id_for(task.env_kwargs.get("bets")))
        gymnasium.register(
            f"bj_gym/{name}-v0",
            entry_point=base.entry_point,
            vector_entry_point=base.vector_entry_point,
            kwargs=task.env_kwargs,
        )
