"""`card_weights`: measure how a policy counts cards, by changing one card that it has seen.

A linear probe of the recurrent state would mislead, because it finds the count even in an untrained
network.
"""

from dataclasses import dataclass, replace

import numpy as np

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym._system.frames import Records
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.results import Result, read_seed, result_fields
from bj_gym.evaluation.rollout.episodes import episode_steps
from bj_gym.game.cards import ACE, DECK, value_name
from bj_gym.game.rule_loading import RulesSource
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.observation.encoding import encoding_of
from bj_gym.policy.bound import BoundPolicy
from bj_gym.strategy.removal import SHARES, correlation, effects_of_removal

_AGE_BINS = 0, 15, 30, 60, 100, 150, 200, 300


@dataclass(frozen=True)
class AgeWeight:
    """How much a card still affects the policy after `age` more cards have been seen."""

    age: float  # the mean age within one bin
    strength: float  # relative to the mean over all ages, which is 1


@dataclass(frozen=True)
class CardWeights(Result):
    """How seeing one card changes a policy's value estimate for the next round.

    The changes are scaled to a shoe with one deck left.

    Attributes:
        weights: the change caused by each card value, from ace to ten, in bets.
        effects_of_removal: the true change in the round's value when that card leaves the shoe, in
            the same units.
        correlation: the correlation of `weights` with `effects_of_removal`, over the cards of a
            deck.
        by_age: how the effect of a card fades. Each row has its `strength` after `age` more cards
            have been seen, relative to a mean of 1.
    """

    weights: tuple[float, ...]
    effects_of_removal: tuple[float, ...]
    correlation: float
    by_age: Records[AgeWeight]

    def __repr__(self) -> str:
        pairs = (f"{value_name(v)} {100 * w:+.2f}" for v, w in enumerate(self.weights, ACE))
        return (
            f"CardWeights({', '.join(pairs)} %; correlation={self.correlation:.3f}{self._caveats})"
        )


def card_weights(
    policy: PolicySource,
    rules: RulesSource | None = None,
    *,
    shoes: int = 512,
    seed: int | None = 0,
    env_kwargs: EnvKwargs = None,
) -> CardWeights:
    """Measure how a policy counts cards, by changing one card that it has seen.

    Arguments:
        policy: a policy that bets and has a method `worth(observations, state)`. The method returns
            the policy's estimate of the next round's profit, and its next recurrent state. The
            bj_agents agents that observe the dealt cards have this method.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        shoes: the number of shoes to play, from 30 to 10,000.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.

    Returns:
        A `CardWeights`, with each card's learned weight, its true effect, and how the weight fades.
    """
    return measure_card_weights(bind(policy, PolicyOptions(rules, env_kwargs)), shoes, seed)


def measure_card_weights(player: BoundPolicy, shoes: object, seed: object) -> CardWeights:
    if not player.source.worth or not player.config.bets:
        raise InputError(
            f"{player.name} has no worth method or does not bet; card weights need a policy that "
            "bets, with a method worth(observations, state) that returns its estimates of the next "
            "round's value and its next state"
        )
    player.rules.require_finite_shoe("weighing cards")
    rng = np.random.default_rng(read_seed(seed))
    views, live = _play_shoes(player, as_int("shoes", shoes, 30, 10_000), rng)
    perturbed, card_ages = _perturb_one_card(views, live, rng)
    values, state = np.zeros(perturbed.shape), None
    for step, batch in enumerate(perturbed):
        step_values, state = player.source.worth(
            encoding_of(player.config).encode(batch.ravel()), state
        )
        values[step] = np.reshape(step_values, batch.shape)
    is_possible = (perturbed["unseen"].min(axis=(2, 3)) >= 0) & (card_ages >= 0)
    is_sampled = live & (views["total"] == 0) & is_possible
    if not is_sampled.any():
        raise InputError(
            "the shoe is shuffled before any card can affect a bet; use a deeper penetration"
        )
    per_deck = views["unseen"].sum(axis=-1)[is_sampled, None] / (DECK - 1)
    samples = (values - (values @ SHARES)[..., None])[is_sampled] * per_deck
    weights, effects = samples.mean(axis=0), effects_of_removal(player.rules)
    strengths = samples @ (SHARES * weights) / max(float(SHARES @ weights**2), 1e-300)
    ages, bins = card_ages[is_sampled], np.digitize(card_ages[is_sampled], _AGE_BINS)
    by_age = (
        AgeWeight(float(ages[bins == age_bin].mean()), float(strengths[bins == age_bin].mean()))
        for age_bin in np.unique(bins)
    )
    weight_tuple = tuple(weights.tolist())
    return CardWeights(
        weight_tuple,
        effects,
        correlation(weight_tuple, effects),
        Records(by_age),
        **result_fields(player),
    )


def _play_shoes(player: BoundPolicy, shoes: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Play whole shoes. Return the views, and a mask of the shoes in play, both [step, shoe]."""
    batch = Batch(replace(player.config, episode="shoe"), shoes)
    batch.reset(int(rng.integers(2**63)))
    views, live = [copy_records(batch.views)], []
    for stepped, _ in episode_steps(player, batch, rng):
        views.append(copy_records(batch.views))
        live.append(stepped)
    return np.stack(views[:-1]), np.stack(live)


def _perturb_one_card(views: Array, live: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Replace one random card of each shoe with each of the ten values in turn.

    Returns the changed views, [step, shoe, value - 1], and the age of that card, [step, shoe]. The
    age is the number of cards seen since the card, or -1 before it appears.
    """
    steps, shoes = views.shape
    shown = (views["unseen"][:-1] - views["unseen"][1:]).clip(min=0) * live[1:, :, None]
    cards = shown.transpose(1, 0, 2).reshape(shoes, -1).cumsum(axis=1)
    chosen = (cards <= rng.random((shoes, 1)) * cards[:, -1:]).sum(axis=1)
    step, value = np.divmod(chosen.clip(max=cards.shape[1] - 1), 10)
    change = np.eye(10, dtype=np.int8) - np.eye(10, dtype=np.int8)[value, None]
    is_after = np.arange(steps)[:, None] > step
    perturbed = np.repeat(views[..., None], 10, axis=2)
    perturbed["unseen"] -= is_after[..., None, None] * change
    perturbed["shown"][step + 1, np.arange(shoes)] += change
    unseen = views["unseen"].sum(axis=-1)
    return perturbed, np.where(is_after, unseen[step + 1, np.arange(shoes)] - unseen, -1)
