"""What is finished and no longer observed is paid its usual win at once."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bj_agents
import bj_gym
from bj_gym import Action, Rules
from playing import BETTING, PLAY, all_rules, play, seeds


def to_a_256th(amount):
    return pytest.approx(amount, abs=1 / 512)


def test_a_finished_split_hand_is_paid_its_mean_and_the_difference_at_the_showdown():
    rules = Rules(decks="inf")
    stands_on_18 = bj_gym.solve(rules).values("T 8", "T")[Action.STAND]
    split, first, last = play("8 T 8 T T 9", "split stand stand", decks="inf").rewards
    assert (split, first, first + last) == (0, to_a_256th(stands_on_18), -2)


@pytest.mark.parametrize("up", ["2", "6", "9", "T", "A"])
@pytest.mark.parametrize("peek", ["always", "never"])
def test_an_advance_is_what_the_solver_gives_for_a_doubled_hand(up, peek):
    rules = {"decks": "inf", "peek": peek, "hit_soft_17": True, "insurance": False}
    stands_on_19 = bj_gym.solve(rules).values("T 9", up)[Action.STAND]
    found = play(f"8 {up} 8 7 3 8 5", "split double", **rules)
    assert found.rewards == [0, to_a_256th(2 * stands_on_19)]


def test_an_advance_is_for_the_decks_of_the_shoe_less_the_up_card():
    # Insurance wins a bet on 16 of the other 51 cards, and otherwise loses half of one.
    found = play("9 A 7 5", "insurance", decks=1, peek="never")
    assert (found.rewards, found.info["payout"]) == ([to_a_256th((16 - 35 / 2) / 51)], 0)
    assert play("9 A 7 5", "insurance", decks=1).rewards == [-0.5]  # The peek settles it.


def test_a_busted_split_hand_is_charged_at_once_though_the_dealer_has_not_looked():
    found = play("8 T 8 7 6 T 2", "split hit", peek="ace")
    assert (found.rewards, found.info["payout"]) == ([0, -1], 0)


@given(all_rules, seeds, st.integers(0, 2))
def test_a_rounds_rewards_add_up_exactly_to_its_money(rules, seed, others):
    tables, rng = 64, np.random.default_rng(seed)
    options = {"rules": rules, "other_players": others, "bets": (1, 2.5, 4), "episode": "round"}
    env = gym.make_vec(BETTING, tables, **options)
    _, info = env.reset(seed=seed)
    rewards, money = np.zeros(tables), np.zeros(tables)
    eager = np.isin(np.arange(9), (Action.SPLIT, Action.INSURANCE))
    for _ in range(100):
        actions = ((1 + rng.random((tables, 9)) + 0.6 * eager) * info["action_mask"]).argmax(axis=1)
        _, reward, done, _, info = env.step(actions)
        rewards, money = rewards + reward, money + info["payout"]
        assert (rewards == money)[done].all()
        rewards[done] = money[done] = 0


@given(all_rules.filter(lambda rules: rules.decks in (2, 6, 8)), st.sampled_from("26TA"), seeds)
def test_an_advance_is_the_same_from_a_rich_shoe_and_a_poor_one(rules, up, seed):
    rules = bj_gym.load_rules(rules, max_hands=2, burn_cards=0, charlie=0)
    advances = []
    for shoe in ([4, 1, 1, 1, 1, 1, 4, 4, 4, 30], [1, 7, 7, 7, 7, 7, 4, 4, 4, 2]):
        env = gym.make(PLAY, rules=rules, observation="dict")
        _, info = env.reset(seed=seed, options={"hand": "8 8", "up": up, "shoe": shoe})
        table, paid = env.unwrapped.tables()[0][0], []
        # The hole card is a seven, and each hand draws a nine, which is card 32.
        table.hole, table.cards[table.position : table.position + 2] = 7, 32
        while not info["action_mask"][Action.SPLIT]:
            _, reward, _, _, info = env.step(5 * info["action_mask"][Action.INSURANCE])
            paid.append(reward)
        advances.append([*paid, env.step(Action.SPLIT)[1], env.step(Action.STAND)[1]])
    assert advances[0] == advances[1]
    assert advances[0][-1] != 0


def test_every_env_pays_the_same_advance():
    cards, actions = {"cards": "8 6 8 T T 9 5"}, (Action.SPLIT, Action.STAND, Action.STAND)
    single = play(cards["cards"], "split stand stand").rewards
    assert 0 < single[1] < 1
    vector, sb3 = gym.make_vec(PLAY, 1, rules={}), bj_agents.make_vec_env(1, rules={})
    table, rewards = bj_gym.table_env({}, seats=1), []
    vector.reset(options=cards)
    sb3.set_options(cards)
    sb3.reset()
    table.reset(options=cards)
    for action in actions:
        table.step(action)
        rewards.append([vector.step([action])[1][0], sb3.step([action])[1][0], table.last()[1]])
    assert np.transpose(rewards).tolist() == [single] * 3


def test_an_expected_reward_that_must_wait_for_face_down_cards_has_an_advance_too():
    rewards = {}
    for reward in ("payout", "expected"):
        env = gym.make(PLAY, rules={"face_up": False}, other_players=1, reward=reward)
        rewards[reward] = play("T 8 6 T 8 T T 9 5", "split stand", env).rewards
    assert rewards["expected"] == rewards["payout"] != [0, 0]


def test_other_utilities_get_no_advance():
    env = gym.make(BETTING, rules={}, bankroll=10, utility="log")
    assert play("8 6 8 T T 9 5", "6 split stand", env).rewards == [0, 0, 0]


def one_step_q_learning(steps, seed, tables=4096):
    """A table by the hand, the up card, the legal plays and the split hands that are waiting."""
    env, rng = gym.make_vec(PLAY, tables, rules="stardust"), np.random.default_rng(seed)
    hand = np.r_[np.arange(18), 18, 36, 72 * np.arange(10), 0, 720 * 2 ** np.arange(5), 0]
    weights = np.r_[hand, 3 * 720 * 32, 4 * 720 * 32 * np.arange(10)]
    q, visits = np.zeros((2, 720 * 32 * 40, 6))

    def read(obs):
        states = np.rint(obs[:, :48] @ weights).astype(int)
        return states, np.where(obs[:, 30:36] > 0, q[states], -np.inf)

    (states, values), over = read(env.reset(seed=seed)[0]), np.zeros(tables, bool)
    for _ in range(steps // tables):
        at_random = np.where(values > -np.inf, rng.random(values.shape), -1)
        actions = np.where(rng.random((tables, 1)) < 0.5, at_random, values).argmax(axis=1)
        obs, rewards, done, _, _ = env.step(actions)
        after, values = read(obs)
        cells = states[~over], actions[~over]
        errors = (rewards + np.where(done, 0, values.max(axis=1)))[~over] - q[cells]
        np.add.at(visits, cells, 1)
        np.add.at(q, cells, 2 * errors / (visits[cells] + 1))
        states, over = after, done
    return lambda obs: read(obs)[1].argmax(axis=1)


@pytest.mark.full
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_one_step_q_learning_on_the_default_reward_ends_near_the_optimum(seed):
    print(regret := bj_gym.grade(one_step_q_learning(10**8, seed)).regret)
    assert regret < 0.0006
