"""Encodes views as observations, and decodes them, in the vector, dict and discrete forms."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, TypeAlias, TypeVar

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.jit import specialised
from bj_gym._compiled.records import Array, join_records, new_records
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import PLAYS
from bj_gym.game.counting import HI_LO
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import rule_numbers
from bj_gym.game.true_count import new_counter
from bj_gym.game.view import legal_masks
from bj_gym.observation.decoding import Decoded, Decoder
from bj_gym.observation.discrete_and_dict_forms import (
    REAL,
    WHOLE,
    constants_of,
    write_dict,
    write_discrete,
)
from bj_gym.observation.features import FEATURES, Feature, OneHot, Scaled, features_of
from bj_gym.observation.stored_config import stamped
from bj_gym.observation.vector_form import (
    DEFAULT_FEATURES,
    Layout,
    write_extra_features,
    write_vectors,
)

T = TypeVar("T")
_write_vectors, _write_extra = specialised(write_vectors), specialised(write_extra_features)
_write_discrete, _write_dict = specialised(write_discrete), specialised(write_dict)
_FLOAT32, _INT8, _INT64 = map(np.dtype, (np.float32, np.int8, np.int64))

Observation: TypeAlias = Any
"""One observation or a batch: an array, or a dict of arrays in the dict form."""


class Encoding:
    """The observation layout for one env config: its form, and the features that it includes."""

    def __init__(self, config: EnvConfig) -> None:
        self.config, self.form = config, config.observation
        self.actions = PLAYS + len(config.bets)
        self._widths = {f.name: self._resolve(f.width) for f in FEATURES}
        decks = [rules.deck_count for rules in config.casinos]
        self.counters = join_records(
            [new_counter(config.count or HI_LO, deck_count) for deck_count in decks]
        )
        self.counters["rules"] = list(map(rule_numbers, config.casinos))
        self.layouts = new_records(Layout, len(decks))
        self.layouts["counter"] = self.counters
        self.layouts["widths"] = list(self._widths.values())
        for place, feature in enumerate(FEATURES):
            if self._widths[feature.name] and isinstance(feature.vector, Scaled):
                self.layouts["scales"][:, place] = 1 / self._resolve(feature.vector.unit)
        self.size = sum(map(self._vector_width, self._features_in("vector")))
        """The length of an observation in the vector form."""
        self._default_size = sum(
            self._vector_width(f) for f in FEATURES[:DEFAULT_FEATURES] if self._widths[f.name]
        )
        self.has_extra_features = self.form == "vector" and self.size > self._default_size
        shown = self._features_in(self.form)
        self._constants = constants_of(config, shown)
        self._numbers = sum(self._widths[feature.name] for feature in shown)

    def add_extra_features(self, views: Array, vectors: Array) -> None:
        """Append the non-default features to `vectors`. Both arrays must be contiguous."""
        _write_extra(views, self.layouts, vectors, self._default_size)

    def columns(self, name: str) -> slice:
        """Where a feature is in a vector or discrete observation."""
        start = 0
        for feature in self._features_in(self.form):
            width = (
                self._vector_width(feature) if self.form == "vector" else self._widths[feature.name]
            )
            if feature.name == name:
                return slice(start, start + width)
            start += width
        return slice(start, start)

    def columns_of(self, part: "Encoding") -> Array:
        """The columns that make up the observations of another encoding, which shows less."""
        return np.r_[*map(self.columns, part.names)]  # type: ignore[no-any-return]

    def unit(self, name: str) -> float:
        """The value of a feature that is encoded as 1 in the vector form."""
        (vector,) = (feature.vector for feature in FEATURES if feature.name == name)
        return self._resolve(vector.unit) if isinstance(vector, Scaled) else 1

    @property
    def layout(self) -> dict[str, slice]:
        if isinstance(self._space, spaces.Dict):
            return {name: slice(None) for name in self._space}
        return {name: self.columns(name) for name in self.names}

    def space(self) -> spaces.Space[Any]:
        """Build the observation space. Each call makes a new one, since a space has a seed."""
        return stamped(self._bare_space(), self.config)

    def _bare_space(self) -> spaces.Space[Any]:
        shown = self._features_in(self.form)
        if self.form == "dict":
            parts = {f.name: self._part_space(f) for f in shown if not f.mask}
            return spaces.Dict(parts | {"action_mask": spaces.MultiBinary(self.actions)})
        if self.form == "discrete":
            sizes = [self._resolve(f.discrete.size) for f in shown if f.discrete]
            return spaces.MultiDiscrete(np.repeat(sizes, [self._widths[f.name] for f in shown]))
        ends = [f.vector[1:] if isinstance(f.vector, Scaled) else (0, 1) for f in shown]
        return spaces.Box(
            *np.repeat(np.array(ends, np.float32).T, list(map(self._vector_width, shown)), axis=1)
        )

    @property
    def names(self) -> list[str]:
        """The names of the features in the observation, in order."""
        return [feature.name for feature in self._features_in(self.form)]

    @cached_property
    def _space(self) -> spaces.Space[Any]:
        return self._bare_space()

    def encode(self, views: Array) -> Observation:
        """Encode views as a batch of observations."""
        views = np.ascontiguousarray(views)
        if self.form == "dict":
            return {
                name: np.ascontiguousarray(part.T) for name, part in self._parts(views, ...).items()
            }
        if self.form == "discrete":
            rows = np.empty((len(views), self._numbers), _INT64)
            _write_discrete(views, self.layouts, self._constants, rows)
            return rows
        vectors = np.empty((len(views), self.size), _FLOAT32)
        _write_vectors(views, self.layouts, vectors)
        if self.has_extra_features:
            self.add_extra_features(views, vectors)
        return vectors

    def encode_one(self, views: Array) -> Observation:
        """Encode the only view of an array as one observation."""
        return self._parts(views, 0) if self.form == "dict" else self.encode(views)[0]

    def _parts(self, views: Array, which: Any) -> dict[str, Any]:
        """The entries of the dict form, as [number, view], for the views that `which` selects."""
        places, (whole, real), count = *self._part_places, len(views)
        arrays = np.empty((whole, count), _INT64), np.empty((real, count), _FLOAT32)
        masks = np.empty((count, self.actions), _INT8)
        _write_dict(views, self.layouts, self._constants, *arrays, masks)
        parts = {name: arrays[is_real][place, which] for name, is_real, place in places}
        parts["action_mask"] = masks[which].T
        return parts

    @cached_property
    def _part_places(self) -> tuple[list[tuple[str, int, int | slice]], list[int]]:
        """Where `write_dict` puts each entry, and how many whole and real numbers it writes."""
        places: dict[str, tuple[str, int, int | slice]] = {}
        sizes = []
        for is_real, features in enumerate((WHOLE, REAL)):
            ends = [0, *accumulate(self._widths[feature.name] for feature in features)]
            for feature, start, end in zip(features, ends, ends[1:], strict=False):
                places[feature.name] = (
                    feature.name,
                    is_real,
                    slice(start, end) if is_real else start,
                )
            sizes.append(ends[-1])
        return [places[name] for name in self.names if name in places], sizes

    def decode(self, batch: Observation) -> Decoded:
        """Recover feature values from a batch of observations, as precisely as the form allows."""
        return self._decoder(batch)

    @cached_property
    def _decoder(self) -> Decoder:
        widths = {name: self._widths[name] for name in self.names}
        return Decoder(self.form, widths, {name: self.unit(name) for name in widths})

    def masks(self, views: Array) -> Array:
        return legal_masks(views["legal"], self.actions)

    def masks_in(self, batch: Observation) -> Array:
        """[observation, action]: the legal actions that a batch of observations shows."""
        if self.form == "dict":
            return np.asarray(batch["action_mask"], bool)
        return np.asarray(batch.take(self.mask_columns, 1) > 0)

    @cached_property
    def mask_columns(self) -> Array:
        """The column of a vector or discrete observation that says if each action is legal."""
        return np.r_[*(self.columns(feature.name) for feature in FEATURES if feature.mask)]  # type: ignore[no-any-return]

    def as_batch(self, observation: Observation) -> tuple[Observation, bool]:
        """Validate an observation or a batch. Returns a batch, and whether the input was single."""
        space, given = self._space, observation
        if self.form == "dict":
            fits = isinstance(given, Mapping) and given.keys() == self._keys
            is_one = fits and np.ndim(given["action_mask"]) == 1
        else:
            given = np.asarray(given)
            is_one, kinds = given.ndim == 1, "f" if self.form == "vector" else "iu"
            fits = given.shape[-1:] == space.shape and given.ndim <= 2 and given.dtype.kind in kinds
        if not fits:
            got = f"{np.asarray(given).dtype} of shape {np.shape(given)}"
            if isinstance(observation, Mapping):
                got = "a dict"
            shape = f" of shape {space.shape}" if space.shape else ""
            raise InputError(
                f"this policy reads {self.form!r} observations{shape}, not {got}; "
                "make its env with gym.make(agent.env_id, **agent.env_kwargs)"
            )
        if self.form == "dict":
            return row_of_batch(given, None) if is_one else given, is_one
        return (given[None] if is_one else given).astype(space.dtype, copy=False), is_one

    @cached_property
    def _keys(self) -> set[str]:
        return set(self.layout)

    def without_later_features(self, observation: Observation) -> Observation:
        """Drop the features that this encoding lacks, where that cannot cause a misreading."""
        if self.form != "dict":
            return observation if self.config.count else observation[..., : self._space.shape[0]]  # type: ignore[index]
        parts = {name: part for name, part in observation.items() if name in self._keys}
        if "action_mask" in parts and not self.config.count:
            parts["action_mask"] = np.asarray(parts["action_mask"])[..., :PLAYS]
        return parts

    def _resolve(self, given: T | Callable[[EnvConfig], T]) -> T:
        return given(self.config) if callable(given) else given

    def _features_in(self, form: str) -> list[Feature]:
        return [feature for feature in features_of(form) if self._widths[feature.name]]

    def _vector_width(self, feature: Feature) -> int:
        vector = feature.vector
        return (
            vector.last - vector.first + 1
            if isinstance(vector, OneHot)
            else self._widths[feature.name]
        )

    def _part_space(self, feature: Feature) -> spaces.Space[Any]:
        if callable(feature.values):
            low, high = feature.values(self.config)
            return spaces.Box(np.float32(low), np.float32(high), (self._widths[feature.name],))
        return spaces.Discrete(feature.values)


encoding_of = lru_cache(maxsize=64)(Encoding)


def row_of_batch(batch: Observation, index: Any) -> Observation:
    """Index a batch of observations. An index of None instead adds a batch axis."""
    if isinstance(batch, Mapping):
        return {name: np.asarray(values)[index] for name, values in batch.items()}
    return np.asarray(batch)[index]


def rows_of_batch(batch: Observation, rows: Array) -> Iterable[Observation]:
    """The separate observations at some rows of a batch."""
    if isinstance(batch, Mapping):
        parts = zip(*(part[rows] for part in batch.values()), strict=True)
        return (dict(zip(batch, each, strict=True)) for each in parts)
    if isinstance(batch, tuple):
        return zip(*(part[rows].tolist() for part in batch), strict=True)
    return batch.take(rows, 0)  # type: ignore[no-any-return]


def observation_hashes(batch: Observation) -> Array:
    """Return a 64-bit hash of each observation. Hashes sort many times faster than rows."""
    if isinstance(batch, Mapping):
        batch = np.column_stack(list(batch.values()))
    words = np.ascontiguousarray(batch, np.float32).view(np.uint32)
    weights = np.random.default_rng(0).bit_generator.random_raw(words.shape[1])
    return np.asarray(np.einsum("ow,w->o", words, weights))
