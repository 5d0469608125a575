"""The vector, dict and discrete forms show the same game."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bj_gym
from bj_gym.game.env_config import FORMS
from bj_gym.observation.encoding import row_of_batch
from playing import BETTING, PLAY, any_rules, seeds

BETS = 1, 2.5, 8
arguments = st.fixed_dictionaries(
    {
        "rules": any_rules,
        "count": st.sampled_from(["hi-lo", "halves", "ko", None]),
        "composition": st.booleans(),
        "observe_rules": st.booleans(),
        "bankroll": st.sampled_from([None, 23]),
    }
)


def as_columns(parts, bankroll):
    """The discrete form, as the manual derives it from the dict form."""
    columns = [parts[name] for name in ("total", "soft", "pair", "up_card")]
    columns += [np.minimum(parts["waiting"], 3), parts["action_mask"]]
    if "true_count" in parts:
        columns.append(np.floor(parts["true_count"] + 1e-5).clip(-10, 10) + 10)
    scaled = {"composition": 52, "rules": 840}
    columns += [parts[name] * scale for name, scale in scaled.items() if name in parts]
    columns.append(np.searchsorted((0, *BETS), parts["bet"]))
    if bankroll:
        columns.append(np.floor(parts["bankroll"] / (bankroll / 10) + 1e-5).clip(0, 20))
    return np.column_stack(columns)


@settings(max_examples=25)
@given(arguments, seeds)
def test_the_forms_agree_on_one_env_and_on_many(arguments, seed):
    rng, both = np.random.default_rng(seed), {"bets": BETS, "episode": "round", **arguments}
    many = {form: gym.make_vec(BETTING, 20, observation=form, **both) for form in FORMS}
    ones = {form: gym.make(BETTING, observation=form, **both) for form in FORMS}
    batches = {form: env.reset(seed=seed)[0] for form, env in many.items()}
    singles, done = {form: env.reset(seed=seed)[0] for form, env in ones.items()}, False
    for actions in rng.integers(9, size=(12, 20)):
        for form, batch in batches.items():
            assert batch in many[form].observation_space
            assert repr(singles[form]) == repr(row_of_batch(batch, 0))  # with the same types
        parts = batches["dict"]
        assert np.abs(batches["discrete"] - as_columns(parts, arguments["bankroll"])).max() < 0.501
        live = parts["total"] <= 21
        decoded = {form: many[form].encoding.decode(batch) for form, batch in batches.items()}
        for name in parts.keys() - {"action_mask"}:
            wanted = parts[name].reshape(20, -1)[live]
            limit = {"true_count": 50, "waiting": 3, "cards": 10}.get(name, np.inf)
            assert decoded["dict"][name][live] == pytest.approx(wanted, abs=1e-4), name
            found = decoded["vector"][name][live]
            assert found == pytest.approx(wanted.clip(-limit, limit), abs=1e-4), name
        for name in decoded["discrete"].keys() & parts.keys():
            limit = {"true_count": 10, "waiting": 3}.get(name, np.inf)
            wanted = np.floor(parts[name].reshape(20, -1)[live] + 1e-6).clip(-limit, limit)
            assert (decoded["discrete"][name][live] == wanted).all(), name
        views = many["dict"].views()
        for form in FORMS:
            for field in ("total", "soft", "pair", "up", "legal"):
                assert (decoded[form].hands[field] == views[field])[live].all(), (form, field)
        batches = {form: env.step(actions)[0] for form, env in many.items()}
        steps = {form: env.reset() if done else env.step(actions[0]) for form, env in ones.items()}
        singles, done = {form: steps[form][0] for form in FORMS}, not done and steps["dict"][2]


@pytest.mark.parametrize("value", [1, 100, -1, np.nan])
def test_an_observation_of_no_possible_hand_is_refused(value):
    with pytest.raises(ValueError, match="no possible hand"):
        bj_gym.basic_strategy().predict(np.full(51, value, np.float32))


def test_one_strategy_follows_each_env_and_form_that_it_is_given():
    counter = bj_gym.count_strategy(bets=(1,))
    for true_count, play in ((5, bj_gym.Action.STAND), (-5, bj_gym.Action.HIT)):
        for form in FORMS:
            for decks in (2, 8):
                env = gym.make(PLAY, rules={"decks": decks}, observation=form)
                start = {"hand": "T 2", "up": 3, "true_count": true_count}
                observation, _ = env.reset(seed=0, options=start)
                assert counter.act(env) == counter.predict(observation)[0] == play
