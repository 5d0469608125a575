"""Many tables stepped in one call: the part that the Gymnasium and SB3 vector envs share."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bj_gym._compiled.jit import specialised
from bj_gym._compiled.records import Array, new_records, writable
from bj_gym._inputs.errors import InputError
from bj_gym._system.threads import WorkerThreads, read_threads
from bj_gym.engine.state import seed_each, seed_tables
from bj_gym.envs import errors, stepping
from bj_gym.envs.drawing import render_table
from bj_gym.envs.stepping import NO_ACTION, ONLY_OBSERVE, TAKE_OVER, step_many
from bj_gym.envs.tables import others_plays, read_options, set_up, step_configs, tables_for
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.view import View
from bj_gym.observation.encoding import Observation, encoding_of

_step_many = specialised(step_many)


INFO_KEYS = (
    "action_mask",
    "action",
    "illegal_action",
    "payout",
    "running_count",
    "true_count",
    "depletion",
)
_FLOAT32, _INT8, _INT64, _BOOL = map(np.dtype, (np.float32, np.int8, np.int64, bool))
Seeds = int | Sequence[int | None] | None


class Outcome(NamedTuple):
    observations: Observation
    rewards: Array
    done: Array
    info: dict[str, Array]


class _Part(NamedTuple):
    """The tables that one thread steps, and its working space."""

    first: int
    last: int
    queues: Array


class Batch:
    def __init__(self, config: EnvConfig, count: int, threads: object = 1) -> None:
        self.config, self.encoding = config, encoding_of(config)
        self.tables, self._step_configs = tables_for(config, count), step_configs(config)
        self.views = new_records(View, len(self.tables))
        self._plays = others_plays(config)
        self._no_overrides = np.zeros(len(self.tables), np.int8)
        parts = min(read_threads(threads), len(self.tables))
        self._parts = [
            _Part(first, last, np.zeros((3, last - first + stepping.LOOK_AHEAD), np.uint32))
            for first, last in pairwise(
                len(self.tables) * part // parts for part in range(parts + 1)
            )
        ]
        self._helpers = WorkerThreads(parts - 1)
        self.seeded = False
        self._lock = threading.Lock()

    def reset(
        self,
        seed: Seeds = None,
        options: Sequence[Mapping[str, Any] | None] = (),
        which: Array | None = None,
    ) -> Outcome:
        """Begin an episode at every table, or only at those marked in `which`.

        With one seed, the first table gets the same shoe as a single env with that seed, and the
        other tables get independent shoes. With a list of seeds, each table matches a single env
        with its own seed. `options` holds the reset options of each table.
        """
        # Often all tables share one dict.
        parsed = {
            key: read_options(self.encoding, given)
            for key, given in dict(zip(map(id, options), options, strict=True)).items()
        }
        is_asked = any(request is not None for request in parsed.values())
        with self._lock:
            begins = self._prepare(seed, [parsed[id(x)] for x in options if is_asked], which)
        return self._begin(begins)

    def step(self, actions: Any, restart: Array | None = None) -> Outcome:
        """Play `actions`, except that tables marked in `restart` begin an episode instead."""
        if not self.seeded:
            raise errors.reset_needed()
        requested, limit = np.asarray(actions), self.encoding.actions
        if requested.shape != self.tables.shape:
            raise InputError(
                f"expected {len(self.tables)} actions, not an array of {requested.shape}"
            )
        if requested.dtype.kind not in "iub":
            raise errors.no_such_action(requested.tolist()[0], limit)
        overrides = self._no_overrides if restart is None else restart.view(_INT8)
        if self.config.on_illegal == "raise":
            legal, exists = self.views["legal"], (requested >= 0) & (requested < limit)
            illegal = exists & (overrides == 0) & (legal >> (requested & 31) & 1 == 0)
            if illegal.any():
                place = illegal.argmax()
                raise errors.illegal_action(int(requested[place]), int(legal[place]))
        return self._run(requested.astype(_INT64), overrides)

    def step_some(self, actions: Array, which: Array) -> Outcome:
        """Play actions at the marked tables, one each, while the others wait."""
        everywhere = np.zeros(len(which), np.int64)
        everywhere[which] = actions
        return self._run(everywhere, np.int8(-ONLY_OBSERVE) * ~which)

    def restart(self, which: Array) -> Outcome:
        """Begin an episode at the marked tables, and observe all."""
        return self._begin(which.view(_INT8) * (NO_ACTION - ONLY_OBSERVE) + ONLY_OBSERVE)

    def _begin(self, begins: Array) -> Outcome:
        outcome = self._run(np.zeros(len(begins), np.int64), -begins.astype(_INT8))
        outcome.info["action"][:] = NO_ACTION
        return outcome

    def masks(self) -> Array:
        return self.encoding.masks(self.views)

    def render(self, mode: str | None) -> list[Any]:
        return [render_table(table, mode) for table in self.tables]

    def close(self) -> None:
        self._helpers.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state), _lock=threading.Lock())
        self._parts = [part._replace(queues=part.queues.copy()) for part in self._parts]

    def _prepare(self, seed: Seeds, requests: list[Any], which: Array | None) -> Array:
        if which is None or not self.seeded:
            which = np.full(len(self.tables), True)
        if not self.seeded:
            seed_tables(self.tables, None)
            self.seeded = True
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != len(self.tables):
                raise InputError(f"got {len(seed)} seeds for {len(self.tables)} tables")
            rows = [row for row in np.flatnonzero(which).tolist() if seed[row] is not None]
            seed_each(self.tables, rows, [seed[row] for row in rows])
        elif seed is not None:
            untouched = self.tables[~which]
            seed_tables(self.tables, seed)
            self.tables[~which] = untouched
        begins = np.where(which, NO_ACTION, ONLY_OBSERVE)
        asked = {row: requests[row] for row in np.flatnonzero(which[: len(requests)]).tolist()}
        begins[set_up(self.encoding, self.tables, asked)] = TAKE_OVER
        return begins

    def _step_part(self, arrays: tuple[Array, ...], part: _Part) -> bool:
        in_range = _step_many(
            self.tables, self._step_configs, self._plays, self.views, arrays, part
        )
        if self.encoding.has_extra_features:
            vectors, rows = arrays[2], slice(part.first, part.last)
            self.encoding.add_extra_features(self.views[rows], vectors[rows])
        return in_range

    def _run(self, actions: Array, overrides: Array) -> Outcome:
        count, encoding = len(actions), self.encoding
        vectors = np.empty((count, encoding.size), _FLOAT32)
        masks = np.empty((count, encoding.actions), _INT8)
        numbers, flags = np.empty((5, count)), np.empty((2, count), _BOOL)
        arrays = actions, overrides, vectors, masks, numbers, flags
        with self._lock:  # The compiled code runs without the GIL.
            if len(self._parts) == 1:
                in_range = self._step_part(arrays, self._parts[0])
            else:  # Validate first, so that no thread steps if any action is out of range.
                in_range = actions.min() >= 0 and actions.max() < encoding.actions
                if in_range:
                    self._helpers.share(partial(self._step_part, arrays), self._parts)
        if not in_range:
            wrong = (actions < 0) | (actions >= encoding.actions)
            raise errors.no_such_action(int(actions[wrong][0]), encoding.actions)
        info = {
            "action_mask": masks,
            "action": actions,
            "illegal_action": flags[stepping.ILLEGAL],
            "payout": numbers[stepping.PAYOUT],
            "running_count": numbers[stepping.RUNNING_COUNT],
            "true_count": numbers[stepping.TRUE_COUNT],
            "depletion": numbers[stepping.DEPLETION],
        }
        observations = vectors if encoding.form == "vector" else encoding.encode(self.views)
        return Outcome(observations, numbers[stepping.REWARD], flags[stepping.DONE], info)
