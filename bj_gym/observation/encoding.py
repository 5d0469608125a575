"""Encodes views as observations, and decodes them, in the vector, dict and discrete forms."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from gymnasium import spaces

from bj_gym._compiled.jit import specialised
from bj_gym._compiled.records import Array, join_records, new_records
from bj_gym._inputs.errors import InputError
from bj_gym.actions import HIT, PLAYS, STAND
from bj_gym.config import EnvConfig
from bj_gym.counting import HI_LO
from bj_gym.observation.features import (
    DISCRETE_FIRST,
    FEATURES,
    Feature,
    OneHot,
    Scaled,
    rule_numbers,
)
from bj_gym.observation.stamp import stamped
from bj_gym.observation.vector import DEFAULT_FEATURES, Layout, write_extra_features, write_vectors
from bj_gym.true_count import counts, new_counter
from bj_gym.view import View, legal_masks

T = TypeVar("T")
_write_extra = specialised(write_extra_features)

Observation: TypeAlias = Any
"""One observation or a batch: an array, or a dict of arrays in the dict form."""
Values = dict[str, Array]
"""Feature values by name, each of shape [view, width]."""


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
        self._usual_size = sum(
            self._vector_width(f) for f in FEATURES[:DEFAULT_FEATURES] if self._widths[f.name]
        )
        self.has_rest = self.size > self._usual_size

    def add_extra_features(self, views: Array, vectors: Array) -> None:
        """Append the non-default features to `vectors`. Both arrays must be contiguous."""
        _write_extra(views, self.layouts, vectors, self._usual_size)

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

    def values(self, views: Array) -> Values:
        """The raw, unscaled values of the features in this form."""
        batch: Any = SimpleNamespace(**{name: views[name].T for name in views.dtype.names or ()})
        count_features, values = counts(views, self.counters), {}
        for feature in self._features_in(self.form):
            places: Any = np.arange(width := self._widths[feature.name])[:, None]
            values[feature.name] = feature.read(batch, count_features, places).reshape(width, -1).T
        return values

    def encode(self, views: Array) -> Observation:
        """Encode views as a batch of observations."""
        if self.form == "vector":
            vectors = np.empty((len(views), self.size), np.float32)
            views = np.ascontiguousarray(views)
            write_vectors(views, self.layouts, vectors)
            if self.has_rest:
                self.add_extra_features(views, vectors)
            return vectors
        values, shown = self.values(views), self._features_in(self.form)
        if self.form == "discrete":
            columns = [f.discrete.encode(values[f.name], self.config) for f in shown if f.discrete]
            return np.column_stack(columns).astype(np.int64, order="C")
        parts = {f.name: self._part(f, values[f.name]) for f in shown if not f.mask}
        return parts | {"action_mask": self.masks(views).astype(np.int8)}

    def decode(self, batch: Observation) -> Values:
        """Recover feature values from a batch of observations, as precisely as the form allows."""
        values = {}
        for feature in self._features_in(self.form):
            name, vector = feature.name, feature.vector
            if self.form == "dict" and feature.mask:
                is_plays = name == "legal_plays"
                values[name] = np.hsplit(batch["action_mask"], [PLAYS])[0 if is_plays else 1]
            elif self.form == "dict":
                values[name] = np.reshape(batch[name], (-1, self._widths[name]))
            elif self.form == "discrete":
                if feature.discrete and feature.discrete.lowest is not None:
                    values[name] = batch[:, self.columns(name)] + feature.discrete.lowest
            elif isinstance(vector, OneHot):
                values[name] = batch[:, self.columns(name)] @ np.c_[vector.first : vector.last + 1]
            else:
                values[name] = batch[:, self.columns(name)] * self.unit(name)
        # Rounding removes float32 error, so that whole counts are exactly whole again.
        values = {name: np.round(part.astype(float), 5) for name, part in values.items()}
        # The vector says only whether there is a pair.
        values["pair"] = (values["pair"] > 0) * np.where(values["soft"], 1, values["total"] // 2)
        return values

    def masks(self, views: Array) -> Array:
        return legal_masks(views["legal"], self.actions)

    def masks_in(self, batch: Observation) -> Array:
        """[observation, action]: the legal actions that a batch of observations shows."""
        if self.form == "dict":
            return np.asarray(batch["action_mask"], bool)
        return np.hstack([batch[:, self.columns(f.name)] for f in FEATURES if f.mask]) > 0

    def as_batch(self, observation: Observation) -> tuple[Observation, bool]:
        """Validate an observation or a batch. Returns a batch, and whether the input was single."""
        space, given = self._space, observation
        if isinstance(space, spaces.Dict):
            fits = isinstance(given, Mapping) and given.keys() == space.keys()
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
        given = given if self.form == "dict" else given.astype(space.dtype, copy=False)
        return row_of_batch(given, None) if is_one else given, is_one

    def _resolve(self, given: T | Callable[[EnvConfig], T]) -> T:
        return given(self.config) if callable(given) else given

    def _features_in(self, form: str) -> list[Feature]:
        shown = [f for f in FEATURES if self._widths[f.name] and (f.discrete or form != "discrete")]
        order = {name: place for place, name in enumerate(DISCRETE_FIRST) if form == "discrete"}
        return sorted(shown, key=lambda feature: order.get(feature.name, len(order)))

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

    def _part(self, feature: Feature, values: Array) -> Array:
        if callable(feature.values):
            return values.clip(*feature.values(self.config)).astype(np.float32, order="C")
        return values[:, 0].astype(np.int64)


encoding_of = lru_cache(maxsize=64)(Encoding)


def row_of_batch(batch: Observation, index: Any) -> Observation:
    """Index a batch of observations. An index of None instead adds a batch axis."""
    if isinstance(batch, Mapping):
        return {name: np.asarray(values)[index] for name, values in batch.items()}
    return np.asarray(batch)[index]


def hand_views(values: Values) -> Array:
    """Build views from decoded features, filling only the fields that a chart needs."""
    views = new_records(View, len(values["total"]))
    for name in ("total", "soft", "pair", "up_card"):
        views[name.removesuffix("_card")] = values[name][:, 0]
    masks = np.hstack([values[f.name] for f in FEATURES if f.mask and f.name in values])
    views["legal"] = masks @ (1 << np.arange(masks.shape[1]))
    return views


def fitting_encoding(observation: Observation, config: EnvConfig) -> tuple[Encoding, Observation]:
    """Infer an observation's encoding from its form, using a strategy's count and bets.

    Returns the encoding and the observation. A strategy without a count reads only the hand, so any
    later features are dropped from the observation.
    """
    if isinstance(observation, Mapping):
        bets = config.bets if "bet" in observation else ()
        encoding = encoding_of(replace(config, observation="dict", bets=bets))
        wanted = {*encoding.names, "action_mask"}
        parts = {name: part for name, part in observation.items() if name in wanted}
        if "action_mask" in parts and not config.count:
            parts["action_mask"] = np.asarray(parts["action_mask"])[..., :PLAYS]
        return encoding, parts
    given = np.asarray(observation)
    if given.shape[-1:] == (3,):  # The textbook's total, up card and usable ace.
        total, up, soft = np.moveaxis(given, -1, 0)
        zero = np.zeros_like(total)
        legal = [zero + (play in (STAND, HIT)) for play in range(PLAYS)]
        given = np.stack([total, soft, zero, up, zero, *legal], axis=-1)
    config = replace(config, observation="vector" if given.dtype.kind == "f" else "discrete")
    encoding = encoding_of(config)
    if given.shape[-1:] != encoding._space.shape:
        encoding = encoding_of(replace(config, bets=()))
    if not config.count:
        given = given[..., : encoding.columns(encoding.names[-1]).stop]
    return encoding, given


def observation_hashes(batch: Observation) -> Array:
    """Return a 64-bit hash of each observation. Hashes sort many times faster than rows."""
    if isinstance(batch, Mapping):
        batch = np.column_stack(list(batch.values()))
    words = np.ascontiguousarray(batch, np.float32).view(np.uint32)
    weights = np.random.default_rng(0).bit_generator.random_raw(words.shape[1])
    return np.asarray(np.einsum("ow,w->o", words, weights))
