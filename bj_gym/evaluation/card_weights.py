"""`card_weights`: what a policy counts, found by changing one card of what it has seen.

A linear probe of a net's state would mislead: it finds the count in an untrained net too.
"""

from dataclasses import dataclass, replace

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym._system.frames import Records
from bj_gym.cards import ACE, DECK, value_name
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.results import Result, read_seed, result_fields
from bj_gym.evaluation.rollout.episodes import episode_steps
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.observation.encoding import encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import RulesSource
from bj_gym.strategy.removal import SHARES, correlation, effects_of_removal

_AGES = 0, 15, 30, 60, 100, 150, 200, 300


@dataclass(frozen=True)
class AgeWeight:
    """How much a card still counts, once so many more cards have been seen."""

    age: float  # the mean, of a band of ages
    strength: float  # 1 is as much as the policy's cards count on average


@dataclass(frozen=True)
class CardWeights(Result):
    """What seeing one card does to a policy's worth of a round, with one deck left.

    Attributes:
        weights: for each card, ace to ten, in bets.
        effects_of_removal: the true figures, in the same units.
        correlation: of those two, over the cards of a deck.
        by_age: the `strength` that a card keeps once `age` more cards have been seen; 1 is the
            mean.
    """

    weights: tuple[float, ...]
    effects_of_removal: tuple[float, ...]
    correlation: float
    by_age: Records[AgeWeight]

    def __repr__(self) -> str:
        pairs = (f"{value_name(v)} {100 * w:+.2f}" for v, w in enumerate(self.weights, ACE))
        return f"CardWeights({', '.join(pairs)} %; correlation={self.correlation:.3f})"


def card_weights(
    policy: PolicySource,
    rules: RulesSource | None = None,
    *,
    shoes: int = 512,
    seed: int | None = 0,
    env_kwargs: EnvKwargs = None,
) -> CardWeights:
    """Find what a policy counts, by changing one card of what it has seen.

    Arguments:
        policy: one that bets and has a method `worth(observations, state)`, which returns what it
            expects the next round to win, and its next state. Our agents that are shown the
            cards have one.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        shoes: how many to play, from 30 to 10,000.
        seed: the same seed gives the same result; None draws one.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.

    Returns:
        A `CardWeights`: the weight of each card beside its true effect, and how it fades.
    """
    return weigh_cards(bind(policy, PolicyOptions(rules, env_kwargs)), shoes, seed)


def weigh_cards(player: BoundPolicy, shoes: object, seed: object) -> CardWeights:
    if not player.source.worth or not player.config.bets:
        raise InputError(
            f"{player.name} has no worth for a round; card weights need a policy that bets, with "
            "a method worth(observations, state) that returns the worths and the next state"
        )
    player.rules.need_a_shoe("weighing cards")
    rng = np.random.default_rng(read_seed(seed))
    views, live = _played_shoes(player, as_int("shoes", shoes, 30, 10_000), rng)
    changed, since = _with_each_card(views, live, rng)
    worths, state = np.zeros(changed.shape), None
    for step, batch in enumerate(changed):
        worth, state = player.source.worth(encoding_of(player.config).encode(batch.ravel()), state)
        worths[step] = np.reshape(worth, batch.shape)
    is_possible = (changed["unseen"].min(axis=(2, 3)) >= 0) & (since >= 0)
    read = live & (views["total"] == 0) & is_possible
    if not read.any():
        raise InputError("these shoes are shuffled before any card can bear on a bet")
    per_deck = views["unseen"].sum(axis=-1)[read, None] / (DECK - 1)
    samples = (worths - (worths @ SHARES)[..., None])[read] * per_deck
    weights, effects = samples.mean(axis=0), effects_of_removal(player.rules)
    strengths = samples @ (SHARES * weights) / max(float(SHARES @ weights**2), 1e-300)
    ages, bands = since[read], np.digitize(since[read], _AGES)
    by_age = (
        AgeWeight(float(ages[bands == band].mean()), float(strengths[bands == band].mean()))
        for band in np.unique(bands)
    )
    found = tuple(weights.tolist())
    return CardWeights(
        found, effects, correlation(found, effects), Records(by_age), **result_fields(player)
    )


def _played_shoes(player: BoundPolicy, shoes: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """[step, shoe]: what the player saw, and whether that shoe was still in play."""
    batch = Batch(replace(player.config, episode="shoe"), shoes)
    batch.reset(int(rng.integers(2**63)))
    seen, live = [copy_records(batch.views)], []
    for stepped, _ in episode_steps(player, batch, rng):
        seen.append(copy_records(batch.views))
        live.append(stepped)
    return np.stack(seen[:-1]), np.stack(live)


def _with_each_card(views: Array, live: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """One card of each shoe, changed to each value: views by [step, shoe, value - 1].

    And by [step, shoe], the cards that have been seen since that one, or -1 before it.
    """
    steps, shoes = views.shape
    shown = (views["unseen"][:-1] - views["unseen"][1:]).clip(min=0) * live[1:, :, None]
    cards = shown.transpose(1, 0, 2).reshape(shoes, -1).cumsum(axis=1)
    chosen = (cards <= rng.random((shoes, 1)) * cards[:, -1:]).sum(axis=1)
    step, value = np.divmod(chosen.clip(max=cards.shape[1] - 1), 10)
    change = np.eye(10, dtype=np.int8) - np.eye(10, dtype=np.int8)[value, None]
    is_after = np.arange(steps)[:, None] > step
    changed = np.repeat(views[..., None], 10, axis=2)
    changed["unseen"] -= is_after[..., None, None] * change
    changed["shown"][step + 1, np.arange(shoes)] += change
    unseen = views["unseen"].sum(axis=-1)
    return changed, np.where(is_after, unseen[step + 1, np.arange(shoes)] - unseen, -1)
