"""Chosen states, their values, and copies to plan over."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings

import bj_gym
from bj_gym import Action, action_values, probe, solve
from playing import BETTING, PLAY, all_rules, play, random_legal, same, seeds

SIXTEEN = {"hand": "T 6", "up": "T"}


@pytest.mark.parametrize(("count", "stands"), [(4, True), (-2, False)])
def test_16_stands_against_a_ten_at_plus_4_and_hits_at_minus_2(count, stands):
    env = gym.make_vec(PLAY, 300, observation="dict")
    obs, _ = env.reset(seed=0, options=SIXTEEN | {"true_count": count})
    assert set(np.floor(obs["true_count"][:, 0])) == {count}
    assert (set(obs["total"]), set(obs["depletion"][:, 0])) == ({16}, {0.5})
    values = action_values(env).mean(axis=0)
    assert (values[Action.STAND] > values[Action.HIT]) == stands
    answer = probe("never-bust", "9 4 3", "T", true_count=count, shoes=100)
    assert (answer.action, answer.cost == 0) == (Action.STAND, stands)


@pytest.mark.slow
def test_a_drawn_shoe_is_like_those_that_reach_the_count_by_chance():
    env = gym.make_vec(PLAY, 2000, rules="caesars")
    found = []
    for options in ({"true_count": 2}, {"depletion": 0.5}):
        counts = env.reset(seed=1, options=SIXTEEN | options)[1]["true_count"]
        found.append(env.tables()[1]["unseen"][np.floor(counts) == 2])
    assert np.abs(found[0].mean(axis=0) - found[1].mean(axis=0)).max() < 0.5
    assert found[0].std(axis=0) == pytest.approx(found[1].std(axis=0), rel=0.25)


def test_each_table_starts_where_it_is_asked_to():
    shoe = [3, 4, 4, 4, 4, 2, 4, 4, 4, 20]
    env = gym.make_vec(BETTING, 4, observation="dict")
    options = [
        {"hand": "2 3 A", "up": "A"},
        {"hand": "8 8", "up": "A"},
        SIXTEEN | {"shoe": shoe},
        {"true_count": 3},
    ]
    obs, info = env.reset(seed=0, options=options)
    assert (obs["total"].tolist(), obs["cards"][0], int(info["true_count"][3])) == (
        [16, 16, 16, 0],
        3,
        3,
    )
    assert [np.flatnonzero(mask).tolist() for mask in info["action_mask"]] == [
        [0, 1],
        [0, 5],
        [0, 1, 2, 4],
        [6, 7, 8, 9],
    ]
    assert env.tables()[1]["unseen"][2].tolist() == shoe
    assert (action_values(env)[3, 6:] > 0).all()


@settings(max_examples=30)
@given(all_rules, seeds)
def test_a_shoe_goes_on_from_a_chosen_state_with_every_card_accounted_for(rules, seed):
    env, rng = gym.make(PLAY, rules=rules).unwrapped, np.random.default_rng(seed)
    _, info = env.reset(
        seed=seed, options={"up": "T"} | ({} if rules.infinite else {"true_count": -4})
    )
    for _ in range(30):
        env = env.resample(seed)
        _, _, done, _, info = env.step(random_legal(info["action_mask"], rng, eager=True))
        table = env.tables()[0][0]
        assert table["unseen"].min() >= 0
        assert (
            rules.infinite or (np.bincount(table["cards"][: 52 * rules.decks]) == rules.decks).all()
        )
        info = env.reset()[1] if done else info


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hand": "A A A A", "up": "A"}, "5 cards of rank A"),
        (SIXTEEN | {"true_count": 45}, r"no shoe has a true count of \+45"),
        ({"hand": "T 6 9"}, "finished, at 25"),
        ({"hand": "A K 5"}, "finished after 2 cards"),
        (SIXTEEN | {"shoe": [4] * 9 + [16]}, "too many of value 6"),
        ({"hand": "5 6", "up": "T", "shoe": [4] + [0] * 9}, "certain to have a natural"),
        ({"shoe": [1] * 10, "true_count": 1}, "give it alone"),
        ({"hand": "T", "up": "5"}, "at least two cards"),
    ],
)
def test_an_impossible_state_gets_a_message(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(PLAY, rules="horseshoe").reset(options=options)


@pytest.mark.parametrize("rules", ["stardust", "european", "sutton-barto"])
def test_action_values_are_solves_on_a_fresh_shoe(rules):
    env = gym.make(PLAY, rules=rules)
    for hand, up in (("8 8", "T"), ("A 2 4", "6"), ("5 6", "A")):
        env.reset(options={"hand": hand, "up": up, "peeked": True})
        assert action_values(env) == pytest.approx(solve(rules).values(hand, up), abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "up", "action"),
    [("horseshoe", "T", "hit"), ("ballys", "T", "double"), ("horseshoe", "A", "insurance")],
)
def test_action_values_are_the_mean_payout_over_resampled_copies(rules, up, action):
    env = gym.make(PLAY, rules=rules).unwrapped
    env.reset(seed=1, options={"hand": "T 7", "up": up, "true_count": 4})
    before, payouts, strategy = pickle.dumps(env.tables()), [], bj_gym.basic_strategy(rules)
    for seed in range(5000):
        twin = env.resample(seed)
        _, payout, done, _, _ = twin.step(Action[action.upper()])
        while not done:
            _, reward, done, _, _ = twin.step(strategy.act(twin))
            payout += reward
        payouts.append(payout)
    assert np.mean(payouts) == pytest.approx(
        action_values(env)[Action[action.upper()]], abs=3.5 * np.std(payouts) / 70
    )
    assert pickle.dumps(env.tables()) == before


@pytest.mark.parametrize(
    ("others", "cards"),
    [(0, ["Th Ks 6d 5c", "Th Ks 6d 9c"]), (1, ["9s Th Ks 9h 6d 5c", "9s Th Ks 9h 6d 7c"])],
)
def test_envs_that_differ_only_in_unseen_cards_give_the_same_copy(others, cards):
    twins = []
    for seed, stacked in enumerate(cards):
        env = gym.make(PLAY, rules={"decks": 2}, other_players=others, episode="shoe")
        play(stacked, env=env, seed=seed)
        twins.append(env.unwrapped.resample(7))
    for _ in range(8):
        first, second = (twin.step(Action.STAND) for twin in twins)
        assert same(first[0], second[0])
        assert first[1] == second[1]
