"""A card and a plan state the rules that they rest on, under the name that the player gave."""

import json
import re
from dataclasses import fields
from xml.etree import ElementTree

import pytest

from bj_gym import Rules, load_rules, plan
from bj_gym.game.rule_loading import rules_name
from bj_gym.report.card_words import table_in_words
from bj_gym.terminal.drills import Progress
from playing import CHOICES

OTHERS = {"penetration": [0.5], "burn_cards": [3], "show_burn": [True]}


@pytest.mark.parametrize("name", [field.name for field in fields(Rules)])
def test_each_rule_that_moves_a_figure_changes_the_words(name):
    base = Rules(peek="never")
    values = {*OTHERS.get(name, ()), *CHOICES.get(name, ())} - {getattr(base, name)}
    if isinstance(getattr(base, name), bool):
        values = {not getattr(base, name)}
    texts = {table_in_words(load_rules(base, **{name: value})) for value in values}
    if name not in ("face_up", "min_bet", "max_bet"):
        assert len(texts - {table_in_words(base)}) == len(values) > 0


def test_changed_rules_keep_the_name_that_was_given(tmp_path, cli):
    like_caesars = {"decks": 2, "surrender": "none", "penetration": 0.6}
    assert rules_name(load_rules("stardust", **like_caesars)).startswith("stardust, decks=2")
    assert rules_name(load_rules({"base": "Caesars Palace", "decks": 6})) == "caesars, decks=6"
    assert rules_name(load_rules(like_caesars)).startswith("default rules, decks=2")
    (file := tmp_path / "local.toml").write_text("decks = 8", "utf-8")
    assert rules_name(load_rules(load_rules(file), h17=True)) == "local, hit_soft_17=true"
    changes = "--set", "decks=8", "--set", "split_by=value"
    for command in (["solve"], ["chart"], ["grade", "mimic"], ["rules", "stardust"]):
        assert "stardust, decks=8, split_by=value" in cli(*command, *changes)


@pytest.mark.slow
def test_a_card_has_a_ramp_only_if_one_is_asked_for(cli, tmp_path):
    for flags in ([], ["--bets", "1,6"]):
        output = cli("chart", "--count", "hi-lo", *flags, "--out", tmp_path / "card.svg")
        drawn = "".join(ElementTree.parse(tmp_path / "card.svg").getroot().itertext())
        for text in (" ".join(output.split()), " ".join(drawn.split())):
            assert ("ramp 1" in text) == bool(flags)
            assert "one rank only" in text and "75% penetration" in text


@pytest.mark.slow
def test_an_unsafe_plan_names_a_minimum_at_which_it_is_safe():
    result = plan(6000, {"base": "stardust", "min_bet": 25, "max_bet": 500}, "hi-lo")
    least = int(re.search(r"table minimum of \$(\d+)", result.note)[1])
    lower = plan(6000, load_rules(result.rules, min_bet=least), "hi-lo")
    assert lower.risk_of_ruin <= 0.05 < result.risk_of_ruin and not lower.note


@pytest.mark.slow
def test_a_flat_plan_says_why_it_costs_more_than_the_chart(cli):
    assert "cut card" in " ".join(cli("plan", 300, "--hours", 1).split())
    assert "1 hours" not in cli("plan", 300, "--hours", 1)
    assert not plan(300, {"csm": True}).note


def test_a_drill_asks_of_one_deck_and_keeps_its_old_misses(cli, tmp_path):
    old = {"format": 1, "misses": {"Running count +2, 1 decks left: true count?": 4}}
    (file := tmp_path / "drills.json").write_text(json.dumps(old), "utf-8")
    assert Progress(file).misses == {"Running count +2, 1 deck left: true count?": 4}
    flags = "--set", "decks=1", "--seed", 0, "--progress", file
    output = cli("drill", "true-count", *flags, keys="0\n" * 20)
    assert "1 deck left" in output and " 1 decks" not in output
