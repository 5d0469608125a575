"""Language models as policies."""

import json
import re

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import (
    Action,
    TextWrapper,
    basic_strategy,
    grade,
    grade_session,
    load_policy,
    per_prompt,
    return_distribution,
    score,
    solve,
)
from bj_gym._compiled.records import new_records
from bj_gym.datasets.prompts import prompt_lines
from bj_gym.game.view import View
from places import START_METHOD
from playing import BETTING, PLAY


def by_the_chart(prompt):
    kind, total, pair, up = re.search(
        r"is (hard|soft) (\d+)(?:, a pair of (\w+)s)?\. The dealer shows an? (\w+)", prompt
    ).groups()
    views = new_records(View)
    views["total"], views["soft"] = int(total), kind == "soft"
    views["pair"], views["up"] = (1 if card == "ace" else int(card or 0) for card in (pair, up))
    names = re.search(r"Legal plays: (.*)\.", prompt)[1].split(", ")
    views["legal"] = sum(1 << Action[name.upper()] for name in names)
    return f"I would {Action(basic_strategy().decide(views)[0]).name.lower()}."


def test_answers_by_a_chart_get_that_charts_value_from_few_prompts_each_asked_once():
    batches = []

    def model(prompts):
        batches.append(prompts)
        return map(by_the_chart, prompts)

    result = grade(per_prompt(model, batch_size=50))
    prompts = [prompt for batch in batches for prompt in batch]
    assert result.ev == pytest.approx(grade("basic").ev, abs=1e-9)
    assert (result.prompts, result.unread_replies) == (len(set(prompts)), 0)
    assert (len(prompts), max(map(len, batches))) == (result.prompts, 50)


@pytest.mark.slow
def test_no_policy_is_asked_more_than_1100_prompts_and_unread_replies_are_counted():
    def evenly(prompt):
        names = re.search(r"Legal plays: (.*)\.", prompt)[1].split(", ")
        return dict.fromkeys(names, 1 / len(names))

    result = grade(per_prompt(lambda prompts: map(evenly, prompts)), deterministic=False)
    assert (result.ev, result.prompts <= 1100) == (pytest.approx(grade("random").ev), True)
    mute = grade(per_prompt(lambda prompts: ["Hit or stand?"] * len(prompts)))
    assert mute.unread_replies == mute.prompts > 0
    assert (mute.collapsed_to, "were unread" in repr(mute)) == (Action.STAND, True)


def test_the_wrapper_pays_what_the_chart_wins_on_the_same_cards():
    text_env, plain_env = (
        TextWrapper(gym.make(PLAY, episode="shoe")),
        gym.make(PLAY, episode="shoe"),
    )
    for seed in range(20):
        (prompt, _), _, done = text_env.reset(seed=seed), plain_env.reset(seed=seed), False
        while not done:
            assert prompt in text_env.observation_space
            prompt, reward, done, _, info = text_env.step(by_the_chart(prompt))
            assert (reward, info["unread_reply"]) == (
                plain_env.step(basic_strategy().act(plain_env))[1],
                False,
            )
    with pytest.raises(ValueError, match="no bets"):
        TextWrapper(gym.make(BETTING))


@pytest.mark.parametrize("up", ["A", "6"])
def test_a_prompt_is_the_same_whatever_the_hole_card(up):
    env = TextWrapper(gym.make(PLAY))
    prompts = {env.reset(options={"cards": f"T {up} 6 {hole} {hole}"})[0] for hole in "A5K"}
    assert len(prompts) == 1
    assert env.step("Pass the salt")[4]["unread_reply"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda prompts: 1 / 0, "raised ZeroDivisionError"),
        (lambda prompts: ["hit"], "as many replies, not 1"),
        (lambda prompts: "hit", "as many replies"),
        (lambda prompts: [{"hit": 3.0}] * len(prompts), "add up to 1"),
    ],
)
def test_a_model_that_fails_gets_a_clear_error(model, message):
    with pytest.raises(ValueError, match=message):
        grade(per_prompt(model))


def test_recorded_prompts_have_each_replys_value_and_add_up_to_the_regret(cli, tmp_path):
    rules = {"decks": "inf", "max_hands": 2}
    cli(
        "record", "mimic", "--set=decks=inf", "--set=max_hands=2", "--prompts", tmp_path / "p.jsonl"
    )
    rows = list(map(json.loads, (tmp_path / "p.jsonl").read_text("utf-8").splitlines()))
    lost = 0
    for row in rows:
        total = int(re.search(r"is \w+ (\d+)", row["prompt"])[1])
        played = "hit" if total < 17 and "hit" in row["values"] else "stand"
        lost += row["frequency"] * (row["values"][row["best"]] - row["values"][played])
        if "a pair of 8s. The dealer shows a 9" in row["prompt"] and row["frequency"]:
            assert row["values"]["split"] == pytest.approx(solve(rules).values("8 8", "9")[3])
    assert lost == pytest.approx(grade("mimic", rules).regret, abs=1e-9)
    assert "solver" in rows[0]["note"]
    assert "is for a dataset" in cli("record", "mimic", "--prompts=p.jsonl", "--shoes=3", status=2)


def test_every_result_says_how_many_replies_were_unread():
    mute, rules = per_prompt(lambda prompts: ["Hm."] * len(prompts)), "sutton-barto"
    session = grade_session(mute, rules, bankroll=2, goal=3, rounds=2)
    for result in (
        return_distribution(mute, rules),
        session,
        grade(mute, [rules]),
        score("goal", mute),
    ):
        assert result.unread_replies > 100
        assert re.search(
            rf"{result.unread_replies} of its|replies={result.unread_replies}", repr(result)
        )


def test_an_unread_reply_costs_a_bet_in_the_wrapper():
    env, rewards = TextWrapper(gym.make(PLAY)), []
    for reply in ("\u201cStand\u201d", "Stand \u2014 or not"):
        assert reply in env.action_space
        env.reset(options={"cards": "T 9 T 9"})
        rewards.append(env.step(reply)[1])
    assert rewards == [1, 0]


def test_an_async_vector_env_gives_each_prompt():
    makers = [lambda: TextWrapper(gym.make(PLAY))] * 2
    async_envs, sync_envs = (
        gym.vector.AsyncVectorEnv(makers, context=START_METHOD),
        gym.vector.SyncVectorEnv(makers),
    )
    try:
        assert async_envs.reset(seed=0)[0] == sync_envs.reset(seed=0)[0]
        assert async_envs.step(("hit", "stand"))[0] == sync_envs.step(("hit", "stand"))[0]
    finally:
        async_envs.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        "stardust",
        "sutton-barto",
        {"decks": 1, "surrender": "early", "insurance": False, "max_hands": 2},
        {"decks": 2, "peek": "ace", "hit_split_aces": True, "charlie": 5, "max_hands": 3},
        {"decks": 2, "peek": "never", "resplit_aces": True, "double_any_cards": True},
    ],
    ids=str,
)
def test_a_file_of_prompts_has_every_one_that_is_asked(rules):
    rows = list(map(json.loads, prompt_lines(load_policy("basic", {"rules": rules}))))
    by_prompt = {row["prompt"]: row for row in rows}
    assert (
        grade(per_prompt(lambda prompts: [by_prompt[p]["best"] for p in prompts]), rules).regret
        < 0.005
    )
    env, rng, forced = TextWrapper(gym.make(PLAY, rules=rules)), np.random.default_rng(0), []
    env.reset(seed=0)
    for _ in range(5000):
        (prompt, _), done = env.reset(), False
        while not done:
            values = by_prompt[prompt]["values"]
            prompt, reward, done, _, _ = env.step(list(values)[rng.integers(len(values))])
            if len(values) == 1:
                forced.append(reward - values["stand"])
    assert abs(sum(forced)) <= 4 * np.sqrt(np.square(forced).sum()) + 1e-9


def test_a_key_error_in_the_users_function_is_reported_and_not_hidden():
    batches = []

    def looks_up(prompts):
        batches.append(prompts)
        return [{}[prompt] for prompt in prompts]

    with pytest.raises(ValueError, match="looks_up raised KeyError"):
        grade(per_prompt(looks_up), "sutton-barto")
    assert len(batches) == 1
