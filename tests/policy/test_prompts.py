"""Language models as policies."""

import json
import re

import gymnasium as gym
import pytest

from bj_gym import (
    Action,
    TextWrapper,
    basic_strategy,
    grade,
    per_prompt,
    solve,
)
from bj_gym._compiled.records import new_records
from bj_gym.view import View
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
    asked = []

    def model(prompts):
        asked.append(prompts)
        return map(by_the_chart, prompts)

    found = grade(per_prompt(model, batch_size=50))
    prompts = [prompt for batch in asked for prompt in batch]
    assert found.ev == pytest.approx(grade("basic").ev, abs=1e-9)
    assert (found.prompts, found.unread_replies) == (len(set(prompts)), 0)
    assert (len(prompts), max(map(len, asked))) == (found.prompts, 50)


def test_no_policy_is_asked_more_than_1100_prompts_and_unread_replies_are_counted():
    def evenly(prompt):
        names = re.search(r"Legal plays: (.*)\.", prompt)[1].split(", ")
        return dict.fromkeys(names, 1 / len(names))

    found = grade(per_prompt(lambda prompts: map(evenly, prompts)), deterministic=False)
    assert (found.ev, found.prompts <= 1100) == (pytest.approx(grade("random").ev), True)
    mute = grade(per_prompt(lambda prompts: ["Hit or stand?"] * len(prompts)))
    assert mute.unread_replies == mute.prompts > 0
    assert (mute.collapsed_to, "named no legal play" in repr(mute)) == (Action.STAND, True)


def test_the_wrapper_pays_what_the_chart_wins_on_the_same_cards():
    words, plain = TextWrapper(gym.make(PLAY, episode="shoe")), gym.make(PLAY, episode="shoe")
    for seed in range(20):
        (prompt, _), _, done = words.reset(seed=seed), plain.reset(seed=seed), False
        while not done:
            assert prompt in words.observation_space
            prompt, reward, done, _, info = words.step(by_the_chart(prompt))
            assert (reward, info["unread_reply"]) == (
                plain.step(basic_strategy().act(plain))[1],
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
    rows = list(map(json.loads, (tmp_path / "p.jsonl").read_text().splitlines()))
    lost = 0
    for row in rows:
        total = int(re.search(r"is \w+ (\d+)", row["prompt"])[1])
        played = "hit" if total < 17 and "hit" in row["values"] else "stand"
        lost += row["frequency"] * (row["values"][row["best"]] - row["values"][played])
        if "a pair of 8s. The dealer shows a 9" in row["prompt"]:
            assert row["values"]["split"] == pytest.approx(solve(rules).values("8 8", "9")[3])
    assert lost == pytest.approx(grade("mimic", rules).regret, abs=1e-9)
    assert "solver" in rows[0]["note"]
    assert "is for a dataset" in cli("record", "mimic", "--prompts=p.jsonl", "--shoes=3", status=2)
