"""Start states have the distribution of shoes that reach them by chance."""

import gymnasium as gym
import numpy as np
import pytest

from bj_gym.game.cards import full_shoe
from bj_gym.game.counting import SYSTEMS
from playing import PLAY, same

SAMPLES = 20_000
SIXTEEN = {"hand": "T 6", "up": "T"}


def shoes_by_chance(decks, system, true_count, left):
    """The unseen cards, with a ten, a six and a ten in view, of shoes that have this count."""
    pool = np.array(full_shoe(decks)) - np.bincount([9, 5, 9])
    rng, tags = np.random.default_rng(0), np.array(SYSTEMS[system].tags)
    unseen = rng.multivariate_hypergeometric(pool, left, 400_000)
    running = SYSTEMS[system].start(decks) + (full_shoe(decks) - unseen) @ tags
    return unseen[np.floor(running * 52 / left + 1e-9) == true_count]


def assert_alike(first, second):
    """Each column's mean differs by less than 4.5 standard errors."""
    error = np.sqrt(first.var(axis=0) / len(first) + second.var(axis=0) / len(second))
    assert (np.abs(first.mean(axis=0) - second.mean(axis=0)) <= 4.5 * error).all()


@pytest.mark.parametrize(
    ("decks", "system", "true_count", "depletion"),
    [(6, "hi-lo", 3, 0.5), (8, "halves", -2, 0.25), (1, "hi-lo", -4, 0.5), (2, "omega-2", 5, 0.75)],
)
def test_the_unseen_cards_are_those_of_shoes_that_reach_the_count(
    decks, system, true_count, depletion
):
    env = gym.make_vec(PLAY, SAMPLES, rules={"decks": decks}, count=system)
    env.reset(seed=0, options=SIXTEEN | {"true_count": true_count, "depletion": depletion})
    found = env.views()["unseen"].astype(float)
    (left,) = set(found.sum(axis=1))
    wanted = shoes_by_chance(decks, system, true_count, int(left))
    assert len(wanted) > 5000
    for shoes in (found, wanted):
        assert len(np.unique(shoes, axis=0)) > 1000

    def moments(shoes):
        centred = shoes - wanted.mean(axis=0)
        products = (centred[:, :, None] * centred[:, None]).reshape(len(shoes), -1)
        return np.column_stack([centred, products, centred @ SYSTEMS[system].tags])

    assert_alike(moments(found), moments(wanted))


@pytest.mark.parametrize("show_burn", [False, True])
def test_the_hole_card_and_the_next_cards_are_drawn_fairly_after_the_peek(show_burn):
    shoe = [6, 1, 2, 3, 4, 3, 4, 2, 1, 9]
    env = gym.make_vec(PLAY, SAMPLES, rules={"decks": 2, "show_burn": show_burn})
    env.reset(seed=1, options=SIXTEEN | {"shoe": shoe})
    tables = env.tables()[0]
    after = tables["cards"][np.arange(SAMPLES), tables["position"]]
    found = np.column_stack([tables["hole"], np.minimum(after // 4 + 1, 10)])
    cards = np.tile(np.repeat(np.arange(1, 11), shoe), (3 * SAMPLES, 1))
    wanted = np.random.default_rng(0).permuted(cards, axis=1)[:, :2]
    wanted = wanted[wanted[:, 0] != 1]
    assert_alike(*(np.eye(11)[pairs].reshape(len(pairs), -1) for pairs in (found, wanted)))


def test_a_count_that_needs_another_depth_gets_the_nearest_one():
    env = gym.make_vec(PLAY, 200, rules={"decks": 1})
    _, info = env.reset(seed=0, options=SIXTEEN | {"true_count": 4})  # No 27 to 29 cards have it.
    assert set(np.floor(info["true_count"])) == {4}
    assert set(env.views()["unseen"].sum(axis=1)) == {26}


def test_an_impossible_request_leaves_every_table_unchanged():
    env, twin = (gym.make_vec(PLAY, 3, rules="horseshoe") for _ in range(2))
    for each in (env, twin):
        each.reset(seed=0)
    with pytest.raises(ValueError, match=r"true count of \+45"):
        env.reset(options=[SIXTEEN, {"cards": "A A"}, SIXTEEN | {"true_count": 45}])
    for _ in range(20):
        assert same(env.step([1] * 3)[0], twin.step([1] * 3)[0])


def test_a_remembered_request_does_not_stand_in_for_an_invalid_one():
    env = gym.make(PLAY)
    env.reset(options={"hand": [1, 6], "true_count": 1})
    for options in ({"hand": [True, 6], "true_count": 1}, {"hand": [1, 6], "true_count": True}):
        with pytest.raises(ValueError, match="True"):
            env.reset(options=options)
