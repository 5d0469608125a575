"""Ways to set up and play rounds in tests."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from hypothesis import strategies as st

from bj_gym import Action, Rules

PLAY, BETTING = "CasinoBlackjack-v0", "CasinoBlackjackBetting-v0"

CHOICES = {
    "decks": [1, 2, 6, 8, "inf"],
    "penetration": [0, 0.5, 0.99],
    "burn_cards": [0, 1, 5],
    "show_burn": [False, True],
    "hit_soft_17": [False, True],
    "peek": ["always", "ace", "never"],
    "blackjack_pays": [1.5, 1.2, 2],
    "insurance": [True, False],
    "surrender": ["late", "none", "early", "early-ten"],
    "double_on": ["any", "9-11", "10-11", "soft-or-11", "none"],
    "double_after_split": [True, False],
    "double_any_cards": [False, True],
    "split_by": ["value", "rank"],
    "max_hands": [4, 0, 1, 2, 3],
    "resplit_aces": [False, True],
    "hit_split_aces": [False, True],
    "charlie": [0, 3, 5],
    "face_up": [True, False],
    "min_bet": [1, 5],
    "max_bet": [1000, 50],
    "natural_beats_21": [True, False],
    "stand_on_21": [True, False],
    "player_natural_beats_21": [True, False],
}


def rules_from(chosen):
    """The one mix that is refused is mended."""
    return Rules(
        **chosen | {"natural_beats_21": chosen["natural_beats_21"] or chosen["peek"] != "never"}
    )


all_rules = st.fixed_dictionaries({name: st.sampled_from(v) for name, v in CHOICES.items()}).map(
    rules_from
)
any_rules = all_rules.filter(lambda rules: not rules.infinite)
seeds = st.integers(0, 2**32)


@dataclass
class Round:
    rewards: list
    observation: object
    info: dict
    done: bool

    @property
    def profit(self):
        return sum(self.rewards)

    @property
    def legal(self):
        return {Action(a).name.lower() for a in np.flatnonzero(self.info["action_mask"][:6])}


def play(cards, actions="", env=None, seed=0, **rules):
    """Stack `cards` and make `actions`, which are names, or numbers for bets."""
    env = env or gym.make(PLAY, rules=rules, observation="dict")
    observation, info = env.reset(seed=seed, options={"cards": cards})
    rewards, done = [], False
    for name in actions.split():
        action = int(name) if name.isdigit() else Action[name.upper()]
        observation, reward, done, _, info = env.step(action)
        rewards.append(reward)
    return Round(rewards, observation, info, done)


def random_legal(mask, rng, eager=False):
    """Any legal action; if `eager`, a split whenever there is one."""
    return Action.SPLIT if eager and mask[Action.SPLIT] else int(rng.choice(np.flatnonzero(mask)))


def same(first, second):
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    return np.array_equal(first, second)


def first_legal(*order):
    """A policy on dict observations that takes the first legal action of `order`."""

    def policy(observations):
        return np.array(order)[observations["action_mask"][:, order].argmax(axis=1)]

    return policy
