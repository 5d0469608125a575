"""`bj-gym drill`."""

import json
import random
import re

import numpy as np

from bj_gym import Action, count_strategy, load_rules
from bj_gym.game.counting import SYSTEMS
from bj_gym.terminal import drills
from bj_gym.terminal.drills import Progress

RAMP = {1: 2, 2: 4, 3: 8}

STARDUST = load_rules()


def test_what_was_missed_comes_back_in_the_next_sitting(cli, tmp_path):
    flags = "--progress", tmp_path / "p.json", "--seed"
    first = cli("drill", "pairs", *flags, 0, keys="what\nr\nq\n")
    assert "0 of 1 right" in first
    (missed,) = json.loads((tmp_path / "p.json").read_text("utf-8"))["misses"]
    progress, cards = drills.Progress(tmp_path / "p.json"), drills.chart_cards(STARDUST, ("pair",))
    drawn = [progress.draw(cards, random.Random(seed)).question for seed in range(200)]
    assert drawn.count(missed) > 30
    for damaged in ('{"misses": {"a', "", '{"misses": [1]}', '{"decks": 6}'):
        (tmp_path / "p.json").write_text(damaged, "utf-8")
        assert "p.json is damaged" in cli("drill", *flags, 0, keys="r\n", status=2)
        assert (tmp_path / "p.json").read_text("utf-8") == damaged


def test_the_drills_answers(cli):
    counter = count_strategy(
        load_rules("stardust", min_bet=5), ramp=RAMP, indices="i18", rounding="truncate"
    )
    answers = dict(
        card[:2]
        for card in [
            *drills.chart_cards(STARDUST, ("hard", "soft", "pair")),
            *drills.index_cards(counter),
            *drills.true_count_cards(counter, bets=False),
            *drills.true_count_cards(counter, bets=True),
        ]
    )
    assert [answers[f"{hand} v T?"] for hand in ("hard 16", "soft 18", "8,8")] == [
        "surrender",
        "hit",
        "split",
    ]
    assert (answers["Insure at +3?"], answers["Insure at +2?"]) == ("yes", "no")
    assert answers["Running count -5, 2 decks left: true count?"] == -2
    assert answers["Running count +7, 2.5 decks left: bet in $?"] == 20
    text = cli("drill", "countdown", "--count", "zen", "--seed", 1, keys="\n" * 8 + "99\n")
    cards = re.findall(r"(\w)  ", text.partition("row.")[2].partition("The count")[0])
    assert len(cards) == 49
    assert (
        f"Wrong: {sum(SYSTEMS['zen'].tags['A23456789T'.index(card)] for card in cards):g}." in text
    )


def splits(value, resplits=True):
    def policy(obs):
        can = (obs["pair"] == value) & (obs["action_mask"][:, Action.SPLIT] > 0)
        is_first = obs["waiting"] == 0
        return np.where(can & (is_first | resplits), Action.SPLIT, obs["total"] < 13)

    return policy


def test_the_bets_drill_takes_an_unbalanced_count_as_its_strategy_does():
    cards = drills.true_count_cards(count_strategy("stardust", "ko", ramp=RAMP), bets=True)
    answers = {card.question: card.answer for card in cards}
    assert answers["Running count +0, 3 decks left: bet in $?"] == 4
    assert answers["Running count -11, 5 decks left: bet in $?"] == 2


def test_a_drill_and_the_coach_say_why(cli, tmp_path):
    flags = "--progress", tmp_path / "p.json", "--seed", 0
    assert re.search(r"Wrong: no\. The index is", cli("drill", "indices", *flags, keys="y\n" * 20))
    coached = cli("play", "--ramp", "1:2", "--rounds", 1, "--seed", 0, keys="5\ns\ns\n")
    assert "the ramp says $1.00, at a true count of +0" in coached
    assert "s splits" in cli("table", "--name", "Al", "-F", "--seed", 0, keys="q\n")


def test_two_drills_on_one_file_keep_each_others_misses(tmp_path):
    first, second = Progress(tmp_path / "p.json"), Progress(tmp_path / "p.json")
    first.note("a?", False)
    second.note("b?", False)
    first.note("b?", False)
    assert json.loads((tmp_path / "p.json").read_text("utf-8"))["misses"] == {"a?": 2, "b?": 4}
