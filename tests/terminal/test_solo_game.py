"""`bj-gym play`: a test for each option and key."""

import os
import re
import select
import signal
import subprocess
import sys
from types import SimpleNamespace

import gymnasium as gym
import pytest

from bj_gym import Action, Rules
from bj_gym.solver.decision import play_values
from bj_gym.terminal.keyboard import Keyboard
from playing import PLAY


@pytest.fixture
def game(cli):
    """Plays stacked cards with answers that are parted by `|`."""
    return lambda cards, answers, *flags: cli(
        "play", "--seed", 1, "--cards", cards, *flags, keys=answers.replace("|", "\n") + "\n"
    )


def net(text):
    return re.search(r"net (\S+),", text)[1]


def views_of(cards, **rules):
    env = gym.make(PLAY, rules=rules)
    env.reset(options={"cards": cards})
    return env.unwrapped.views()


def offers(text):
    return [
        re.findall(r"\[(\w)\]", line)[:-2]
        for line in text.splitlines()
        if line.startswith("You: [")
    ]


@pytest.mark.parametrize(
    ("cards", "answers", "result"),
    [
        ("T 9 T 9", "10|s", "+10"),
        ("T 9 5 9 T", "10|h", "-10"),
        ("6 9 5 9 T", "10|d", "+20"),
        ("9 8 9 T T T", "10|p|s|s", "+20"),
        ("T T 6 T", "5|r", "-2.50"),
        ("A 9 K 9", "5", "+7.50"),
        ("T A 9 K", "5|y", "+0"),
        ("T A T 9", "5|y|s", "-2.50"),
        ("T A 9 K", "5|n", "-5"),
        ("T A 9 K", "5|", "-5"),
        ("A A K K", "5|y", "+5"),
        ("A 9 K 9", "1.25", "+1.875"),
        ("5 9 2 9 3 T", "10|hit|hs", "+10"),
    ],
)
def test_each_key_and_exact_money(game, cards, answers, result):
    assert net(game(cards, answers)) == result


def test_six_to_five_is_exact_too(game):
    assert net(game("A 9 K 9", "3", "--set", "blackjack_pays=6:5")) == "+3.60"


def test_only_legal_options_are_offered_and_others_ask_again(game):
    text = game("8 9 8 9 2 T", "10|x|h|d|s")
    assert offers(text) == [list("hsdpr")] * 2 + [list("hs")] * 2
    assert text.count("not on offer") == 2


@pytest.mark.parametrize("bet", ["abc", "-5", "0", "1001", "nan", "1e2", "2.505", "1,5", "."])
def test_a_bad_bet_asks_again_and_loses_nothing(game, bet):
    text = game("T 9 T 9", f"{bet}|7|s")
    assert "A bet must be an amount from 1 to 1,000" in text
    assert net(text) == "+7"


def test_the_default_bet_is_a_hundredth_of_the_bankroll_or_the_minimum_and_then_the_last_bet(game):
    assert net(game("T 9 T 9", "|s", "-b700")) == "+7"
    assert net(game("T 9 T 9", "|s", "-b50", "-m2")) == "+2"
    assert net(game("T 9 T 9 T 9 T 9", "33|s||s")) == "+66"
    assert "from 2 to 1,000" in game("T 9 T 9", "1", "--min-bet", 2)


def test_credit_goes_below_zero(game):
    assert "leaving -50" in game("6 T 5 T 2 T T 7 T", "40|d|20|s", "--bankroll=50")


def test_the_manuals_flags_are_taken_as_typed(game):
    flags = "-b50", "-m2", "-n2", "-p60", "-t0", "-h1", "-d1", "-r1", "-l1", "-c1", "-s1"
    assert "2 decks, dealer hits soft 17" in game("T 9 T 9", "|s", *flags)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    ("flag", "name", "cards", "answers", "sign"),
    [
        ("-t", "--peek-tens", "9 T 9 A", "10", "Dealer has blackjack"),
        ("-h", "--hit-soft-17", "T 6 8 A 4", "10|s", "net -10"),
        ("-d", "--double-after-split", "8 6 8 T 3", "10|p", "[s]tand [d]ouble [a]dvice"),
        ("-r", "--resplit", "8 7 8 T 8 8 8 8 T T T T T T", "1|ppppp|ssssss", "net +6"),
        ("-l", "--late-surrender", "T T 6 T", "10", "su[r]render"),
        ("-c", "--show-burn", "T T 6 T", "10", "Burned"),
        ("-s", "--show-shoe", "T T 6 T", "10", "307 of 312 cards left"),
    ],
)
def test_each_switch(game, long, flag, name, cards, answers, sign):
    for bit in (0, 1):
        assert (sign in game(cards, answers, f"{name}={bit}" if long else f"{flag}{bit}")) == bit


def test_an_unchecked_ten_returns_the_extra_bets(game):
    assert net(game("6 T 5 A 9", "10|d", "-t0")) == "-10"


def test_decks_penetration_and_casino(game):
    assert "of 156 cards" in game("T 9 T 9", "", "-n3") + game("T 9 T 9", "", "--decks", 3)
    two_rounds = "T 9 T 9 T 9 T 9", "1|s"
    assert [game(*two_rounds, flag).count("shuffles") for flag in ("-p0", "--penetration=50")] == [
        2,
        1,
    ]
    assert "HORSESHOE   1 deck, dealer hits soft 17" in game("T 9 T 9", "", "horseshoe")
    assert "HORSESHOE   1 deck, dealer stands" in game("T 9 T 9", "", "--rules", "horseshoe", "-h0")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-n9", "from 1 to 8"),
        ("-p100", "from 0 to 99"),
        ("-h2", "0 or 1"),
        ("-m0", "from 1 to 1,000"),
        ("-bx", "from 0 to"),
        ("-x", "-b1000 -m1 -n6 -p75"),
        ("nonsense", "-b1000 -m1 -n6 -p75"),
        ("--rounds=0", "from 1 to"),
    ],
)
def test_a_bad_flag_gives_the_range_or_the_defaults(cli, flag, message):
    assert message in cli("play", flag, status=2)


def test_advice_gives_exact_values_for_the_unseen_cards(game):
    text = game("T T 6 9", "10|a")
    assert "Advice: surrender, as the chart does" in text
    assert "surrender -50.0%  hit -53.5%  stand -54.1%  double -106.9%" in text
    assert "Advice: insure, though the chart says decline" in game(
        "2 3 4 5 6 3 9 A 8 5", "1|s|1|a", "-n1"
    )


def test_the_coach_prices_a_mistake_and_quizzes_the_count(game):
    assert "surrender was better. To stand cost 4.1% of the bet, $4.10" in game(
        "T T 6 9", "100|s", "--coach"
    )
    assert "Mistakes: 0," in game("T T 6 9", "100|r", "--coach")
    assert "Count quiz: 1 of 1" in game("T T 6 9", "1|r|x|-1", "--quiz", 1)
    assert "No: it is -2." in game("T T 6 9", "1|r|-1", "--quiz", 1, "--count", "zen")


def test_quit_rounds_and_the_end_of_input_give_a_summary(game):
    assert "Rounds played: 1" in game("T 9 T 9", "1|s|q|1|s")
    assert "Rounds played: 1" in game("T 9 T 9", "1|s|1|s|s", "--rounds", 1)
    unfinished = game("T A T 9", "10|y")
    assert ("does not count" in unfinished, net(unfinished)) == (True, "+0")


@pytest.mark.slow
def test_an_agent_plays_and_bets_and_a_seed_repeats(cli, counter_run):
    texts = [
        cli(
            "play",
            "--agent",
            counter_run,
            "--env",
            "count=hi-lo",
            "--rounds",
            60,
            "--fast",
            "--seed",
            seed,
        )
        for seed in (1, 1, 2)
    ]
    assert texts[0] == texts[1] != texts[2]
    assert all(
        sign in texts[0] for sign in ("CAESARS", "counter: stand", "$8", "Rounds played: 60")
    )


@pytest.mark.slow
@pytest.mark.parametrize("plain", [False, True])
def test_in_a_terminal_keys_need_no_enter_and_ctrl_c_gives_a_summary(plain):
    ours, theirs = os.openpty()
    settings = {"NO_COLOR": "1", "LC_ALL": "C"} if plain else {"NO_COLOR": "", "LC_ALL": "C.UTF-8"}
    process = subprocess.Popen(
        [sys.executable, "-m", "bj_gym", "play", "--cards", "Th 9 T 9", "--fast"],
        stdin=theirs,
        stdout=theirs,
        env=os.environ | settings | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    screen = b""

    def wait_for(sign):
        nonlocal screen
        while sign not in screen:
            assert select.select([ours], [], [], 120)[0], screen
            screen += os.read(ours, 65536)

    for sign, keys in ((b"Your bet", b"29\x7f5\n"), (b"dvice", b"s"), (b"You won $25", b"")):
        wait_for(sign)
        os.write(ours, keys)
    process.send_signal(signal.SIGINT)
    wait_for(b"net +25")
    assert process.wait(60) == 0
    assert screen.isascii() == plain
    assert (b"48;5;" in screen) != plain


def test_advice_when_an_unchecked_ten_is_sure_to_be_a_natural():
    views = views_of("6 T 7 A", peek="ace")
    views["legal"], views["unseen"] = 0b11, [2] + [0] * 9
    assert play_values(Rules(peek="ace"), views).by_play == {
        Action.STAND: -1,
        Action.HIT: -1,
    }


def test_the_player_chooses_the_coachs_standard(game):
    hand = "T 4 2 9 T", "10|s"
    assert "Mistakes: 1," in game(*hand, "--coach")
    assert "Mistakes: 0," in game(*hand, "--standard", "chart")
    assert "the chart says stand" in game("T 4 2 9 T", "10|h", "--standard", "chart")
    rich = "2 3 4 5 6 3 9 A 8 5", "1|s|1|y", "-n1"
    assert "the chart says decline" in game(*rich, "--standard", "chart")
    assert "says decline" not in game(*rich, "--standard", "count")


def test_the_quiz_gives_the_starting_count(game):
    assert "The ko count starts at -20." in game("T T 6 9", "", "--count", "ko", "--quiz", 1)


def test_advice_says_when_the_shoe_can_run_out():
    views = views_of("T T T T")
    views["legal"], views["unseen"] = 0b1001, [0] * 9 + [4]
    assert play_values(Rules(), views) == ({Action.STAND: 0, Action.SPLIT: 0}, False)


def test_an_arrow_key_is_no_play_on_a_windows_console(monkeypatch):
    keyboard, presses = Keyboard(), iter("\xe0H\x00Ps")
    keyboard.is_terminal = True
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(getwch=lambda: next(presses)))
    monkeypatch.setattr(sys, "platform", "win32")
    assert keyboard.key({}) == "s"


def test_the_coach_holds_a_counter_to_their_own_indices_and_ramp(cli):
    def coached(*flags):
        return cli("play", "--fast", "--cards", "T 3 2 9 5", "--rounds", 1, *flags, keys="5\ns\n")

    text = coached(
        "--indices", "none", "--ramp", "-5:3", "--true-count", "half-deck", "--rounding", "round"
    )
    assert "the ramp says $3.00" in text
    assert "the count says hit" in text
    assert "adds nothing" in cli("play", "--side-count", "aces", status=2)
