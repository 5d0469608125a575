"""`show_cards`, lists of rules and `observe_rules`."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

import bj_agents
from bj_gym import Action, Rules, casino_pool, grade, load_rules, simulate
from bj_gym.game.counting import HI_LO
from bj_gym.game.env_config import FORMS
from bj_gym.game.rules import rule_numbers
from bj_gym.game.true_count import counts
from bj_gym.observation.encoding import row_of_batch
from playing import BETTING, CHOICES, PLAY, any_rules, play, rules_from, same, seeds

MEMORY = {"show_cards": True, "episode": "shoe", "count": None, "observation": "dict"}


@pytest.mark.slow
@settings(max_examples=30)
@given(
    any_rules,
    st.sampled_from([PLAY, BETTING]),
    st.sampled_from([*AutoresetMode, "sb3"]),
    st.integers(0, 2),
    seeds,
)
def test_the_shown_cards_add_up_to_the_running_count(rules, env_id, mode, others, seed):
    rules = (
        load_rules(
            "caesars", **{k: getattr(rules, k) for k in ("show_burn", "face_up", "burn_cards")}
        )
        if others
        else rules
    )
    arguments, rng = MEMORY | {"rules": rules, "other_players": others}, np.random.default_rng(seed)
    if mode == "sb3":
        env = bj_agents.make_vec_env(8, seed=seed, **arguments)
        obs, batch = env.reset(), env.batch
    else:
        env = gym.make_vec(env_id, 8, autoreset_mode=mode, max_episode_steps=70, **arguments)
        obs, batch = env.reset(seed=seed)[0], env._batch
    total, ended = obs["shown"].copy(), np.zeros(8, bool)
    for _ in range(150):
        count = counts(batch.views, batch.encoding.counters).running
        assert ((total @ HI_LO.tags == count) | batch.tables["ran_dry"]).all()
        assert obs["shown"].min() >= 0
        obs, _, done, truncated, *_ = env.step(rng.integers(4, size=8))
        fresh, ended = ended, done if mode == "sb3" else done | truncated
        if mode != AutoresetMode.NEXT_STEP:
            fresh = ended
        if mode == AutoresetMode.DISABLED and ended.any():
            obs = env.reset(options={"reset_mask": ended})[0]
        total = total * ~fresh[:, None] + obs["shown"]


def test_the_hole_card_is_shown_only_when_the_round_is_over():
    first, second = (
        play(f"T 9 6 {hole}", env=gym.make(BETTING, **MEMORY), actions="6") for hole in "K5"
    )
    assert same(first.observation, second.observation)
    assert first.observation["shown"].tolist() == [0, 0, 0, 0, 0, 1, 0, 0, 1, 1]
    assert play("T 9 6 K", "6 stand", gym.make(BETTING, **MEMORY)).observation[
        "shown"
    ].tolist() == [0] * 9 + [1]


def test_the_pools_are_fixed_and_apart():
    train, test = casino_pool("train"), casino_pool("test")
    assert (len(set(train)), len(set(test)), set(train) & set(test)) == (128, 32, set())
    assert [rules.decks for rules in test[:8]] == [6, 1, 8, 6, 2, 8, 1, 4]


@pytest.mark.parametrize("form", FORMS)
def test_each_shoe_is_dealt_and_observed_under_its_own_casinos_rules(form):
    casinos = [Rules(decks=1, penetration=0.2, surrender="none"), Rules(decks=8, penetration=0.05)]
    arguments = {"rules": casinos, "observe_rules": True, "count": "ko", "observation": form}
    single, vector = (
        gym.make(PLAY, **arguments),
        gym.make_vec(PLAY, 1, autoreset_mode="same-step", **arguments),
    )
    (obs, info), rules_drawn = single.reset(seed=0), set()
    batch = vector.reset(seed=0)[0]
    for _ in range(300):
        assert obs in single.observation_space
        assert same(obs, row_of_batch(batch, 0))
        views = single.unwrapped.views()
        decks = round(1 / single.unwrapped.encoding.counters["rules"][views["casino"][0], 0])
        rules_drawn.add((decks, bool(info["action_mask"][Action.SURRENDER])))
        assert info["depletion"] * 52 * decks == pytest.approx(
            52 * decks - views["unseen"].sum() + 2
        )
        assert views["unseen"].min() >= 0
        obs, _, done, _, info = single.step(Action.STAND)
        batch = vector.step([Action.STAND])[0]
        obs, info = single.reset() if done else (obs, info)
    assert rules_drawn == {(1, False), (8, False), (8, True)}


def test_every_rule_that_bears_on_play_changes_the_observation():
    names = list(vars(Rules()))
    in_layout = names[: names.index("player_natural_beats_21")]  # Later rules are newer than it.
    mixes = [
        rules_from(vars(Rules(peek="never")) | {name: value})
        for name, values in CHOICES.items()
        for value in values
        if name in in_layout and "bet" not in name
    ]
    assert len({tuple(rule_numbers(rules)) for rules in mixes}) == len(set(mixes))


def test_a_list_of_casinos_gets_a_grade_each_and_the_policy_sees_their_rules():
    casinos = [load_rules("horseshoe"), load_rules("european")]
    arguments = {"observe_rules": True, "observation": "dict"}
    found = grade(
        lambda obs: (obs["total"] < 17) & (obs["rules"][:, 0] < 1), casinos, env_kwargs=arguments
    )
    assert (found[0].collapsed_to, found[1].ev) == (Action.STAND, grade("mimic", "european").ev)
    assert found.regret == pytest.approx((found[0].regret + found[1].regret) / 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gym.make(PLAY, show_cards=True), "needs episode='shoe'"),
        (lambda: gym.make(PLAY, rules=[]), "number of casinos"),
        (lambda: play("A", env=gym.make(PLAY, rules=["caesars", "ballys"])), "one set of rules"),
        (lambda: simulate("basic", casino_pool("test")), "name one of the casinos"),
        (lambda: grade(lambda obs: 0 * obs["total"], env_kwargs=MEMORY), "use grade_shoe"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
