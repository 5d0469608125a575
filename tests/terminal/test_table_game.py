"""`bj-gym table`: a test for each option and key."""

import re
import time
from fractions import Fraction

import pytest

from bj_gym import Rules
from bj_gym.terminal.layout import Picture, draw
from bj_gym.terminal.session import Options
from bj_gym.terminal.table_game import Seating, TableGame

WIN, LOSS, PUSH = "T 9 K 9 ", "J T 8 Q ", "Q 8 8 K "


@pytest.fixture
def game(cli):
    """Ann plays stacked cards, with answers that are parted by `|`. The first is the cut."""

    def run(cards, answers, *flags, names=("Ann",)):
        seats = [word for name in names for word in ("--name", name)]
        return cli(
            "table",
            "--seed",
            1,
            "--cards",
            cards,
            *seats,
            *flags,
            keys=answers.replace("|", "\n") + "\n",
        )

    return run


def nets(text):
    return re.findall(r"net (\S+),", text)


@pytest.mark.parametrize(
    ("cards", "answers", "result"),
    [
        ("T 9 5 9 5", "|10|,|.", "+10"),
        ("6 9 5 9 T", "|10|d", "+20"),
        ("J 8 Q T T T", "|10|s|.|.", "+20"),
        ("A A K 5", "|10|y", "+10"),
        ("T A 9 K", "|5|y", "+0"),
        ("A 9 K 9", "|5|", "+7.50"),
        (WIN * 2, "|10|.| |.", "+20"),
        (WIN * 2, "|10|.|d|.", "+30"),
        (WIN * 2, "|5|.|h|.", "+7.50"),
    ],
)
def test_each_key(game, cards, answers, result):
    assert nets(game(cards, answers)) == [result]


def test_surrender_has_a_key_where_the_rules_allow_it(game):
    assert nets(game("T T 6 9", "|10|r", "--set", "surrender=late")) == ["-5"]
    assert "STARDUST" in game(WIN, "", "--rules", "stardust")


def test_doubling_is_for_soft_hands_or_eleven_and_is_marked(game):
    assert "[d]" not in game("T 9 2 9", "|10")
    assert "20, doubled $20, won $20" in game("A 6 7 T 2 T", "|10|d")


def test_even_money_is_offered_by_that_name(game):
    assert "even money?" in game("A A K 5", "|10")


def test_names_and_spots_are_asked(cli):
    text = cli(
        "table", "-p2", "--cards", "T T T 9 K K K 9", keys="Ann\n9\n2\n\n\n\n1\n2\n3\n.\n.\n.\n"
    )
    assert "from 1 to 5, not '9'" in text
    assert "Ann, spot 2: bet" in text
    assert "Player 2: won 1" in text
    assert nets(text) == ["+3", "+3"]


def test_a_name_with_markup_or_escape_codes_stays_text(game):
    text = game(WIN, "|10|.", names=["[red]x\x1b[2J:smile:"])
    assert "[red]x?[2J:smile:: won 1" in text
    assert "\x1b" not in text


def test_the_cut_changes_the_cards_and_is_checked(cli):
    hands = [
        cli("table", "--name", "Ann", "--seed", 1, "-u", keys=f"{cut}\n1\n") for cut in (10, 10, 30)
    ]
    assert hands[0] == hands[1] != hands[2]
    assert "from 0 to 104, not '105'" in cli("table", "--name", "Ann", keys="105\n")


def test_face_down_cards_show_only_on_their_owners_turn(game):
    cards, both = "Th 9c 7s Kd 8c Ts", ("Ann", "Bob")
    hidden, shown = (game(cards, "|1|1", *flags, names=both) for flags in ((), ("-u",)))
    assert [(rank in hidden, rank in shown) for rank in ("K  ", "9  ")] == [
        (True, True),
        (False, True),
    ]


def test_a_face_down_natural_or_bust_waits_for_a_key(game):
    for cards, answers in (("A 9 K 9", "|10"), ("T 9 6 9 T", "|10|,")):
        assert "Press a key" in game(cards, answers)
        assert "Press a key" not in game(cards, answers, "--face-up")


def test_rule_flags(game):
    assert "of 416 cards" in game(WIN, "", "-d8")
    assert "leaving 250" in game(WIN, "", "-P250")
    assert [
        "[d]" in game("8 6 8 T 3", "|10|s", *flag).splitlines()[-4] for flag in ((), ("-a",))
    ] == [True, False]
    assert [nets(game("T 6 8 A 4", "|10|.", *flag)) for flag in ((), ("-D",))] == [["+10"], ["-10"]]
    assert [game(WIN, "|10|.|", flag).count("shuffles") for flag in ("-S.4", "-S.97")] == [1, 2]


def test_long_names_match_the_short_ones(game):
    short = "-d4", "-p1", "-P50", "-a", "-u", "-D", "-S.5", "-b", "-f", "-F"
    long = "--decks=4 --players=1 --pot=50 --no-double-after-split --face-up --hit-soft-17"
    long += " --shuffle-point=.5 --same-bets --fast-deal --fast"
    assert game("8 6 8 A 3", "|10|s|.|.|y", *short) == game(
        "8 6 8 A 3", "|10|s|.|.|y", *long.split()
    )


def test_same_bets_are_offered_to_all_and_then_to_each(game):
    cards, names = "T T 9 K K 9 " * 2, ["Ann:2"]
    assert nets(game(cards, "|1|2|..|y|..", "-b", names=names)) == ["+6"]
    assert nets(game(cards, "|1|2|..| |..", "-b", names=names)) == ["+6"]
    assert nets(game(cards, "|1|2|..|n|y|..", "-b", names=names)) == ["+6"]
    assert nets(game(cards, "|1|2|..|n|n|3|4|..", "-b", names=names)) == ["+10"]
    assert "bets again" not in game(cards, "|1|2|..", names=names)


def test_prompts_are_plain_and_a_player_with_two_spots_has_one_pot(game):
    text = game("T T 9 K K 9", "|1|2", names=["Ann:2"])
    assert "Ann: [,] hit [.] stand [s]plit [a]dvice [q]uit" in text
    assert re.search(r"Ann  \$100 +Ann  spot 2", text)


def test_one_amount_goes_on_all_of_a_players_spots(game):
    cards, names = "T T 9 K K 9 " * 2, ["Ann:2"]
    assert nets(game(cards, "|5 all|..|1|2|..", names=names)) == ["+13"]
    assert nets(game(cards, "|1|2|..|n|n|4 ALL|..", "-b", names=names)) == ["+11"]


def test_fast_flags_drop_the_pauses(cli, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    counts = []
    for flags in ((), ("-f",), ("-F",)):
        pauses = []
        monkeypatch.setattr(time, "sleep", pauses.append)
        cli("table", "--name", "auto", "--bet", 1, "--rounds", 1, "--seed", 1, *flags)
        counts.append(len(pauses))
    assert counts[0] > counts[1] > counts[2] == 0


def test_the_advice_table_follows_the_rules(cli):
    assert "2,2  P  P  P  P  P  P  H" in cli("table", "-T")
    assert "2,2  H  H  P  P  P  P  H" in cli("table", "--advice-table", "-a")


def test_advice_and_options_fit_the_money_left(game):
    assert "Advice: double" in game("6 6 5 T", "|50|a")
    assert "Advice: hit" in game("6 6 5 T", "|51|a")
    assert "[d]" not in game("6 T 6 5 T T", "|40|40", names=["Ann:2"])
    assert "insurance" not in game("T A 9 8", "|70")


def test_the_coach_works_here_too(game):
    text = game("6 6 5 T T T", "|10|.|2", "--coach", "--quiz", 1, "--count", "hi-opt-1")
    assert "double was better" in text
    assert "No: it is +1." in text
    assert "the chart says double" in game("6 6 5 T T T", "|10|.", "--standard", "chart")


def test_a_bad_bet_asks_again(game):
    text = game(WIN * 2, "|abc|-5|0|101|d|80|.|d|d|.")
    assert text.count("A bet must be an amount from 1 to 100,") == 5
    assert nets(text) == ["+240"]


def test_a_broke_player_is_out_and_the_others_play_on(game):
    text = game("T T 9 7 K 9 " + WIN, "|100|1|.|.| |.", names=["Ann", "Bob"])
    assert "Ann is out" in text
    assert nets(text) == ["-100", "+2"]
    assert "Rounds played: 1" in game(LOSS, "|100|.|1|.")


@pytest.mark.parametrize(
    ("name", "cards", "bets"),
    [
        ("auto", LOSS + WIN + WIN, [5, 5, 5]),
        ("autom", LOSS * 2 + WIN + LOSS + PUSH + WIN, [5, 10, 20, 5, 10, 5]),
        ("autoj", WIN * 2 + LOSS + WIN, [5, 10, 20, 5]),
        ("AutoMary", LOSS * 5, [5, 10, 20, 40, 25]),
    ],
)
def test_auto_players(game, name, cards, bets):
    text = game(cards, "5", "--rounds", len(bets), names=[name])
    assert [int(bet) for bet in re.findall(r"bet \$(\d+), (?:won|lost|push)", text)] == bets


def test_an_auto_player_keeps_to_the_table_limit(game):
    assert nets(
        game(WIN * 3, "", "--rounds", 3, "--bet", 5, "--set", "max_bet=12", names=["autoj"])
    ) == ["+27"]


def test_an_agent_takes_a_seat_or_is_watched(game, cli, tabular_run):
    assert nets(game("T T 9 K K 9", "|10|.", "--agent", tabular_run)) == ["+10", "+1"]
    assert "Rounds played: 20" in cli(
        "table", "-p0", "--agent", tabular_run, "--env", "count=none", "--rounds", 20
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-d1", "from 2 to 8"),
        ("-p7", "from 1 to 6"),
        ("-P0", "from 1 to"),
        ("-S2", "from 0.01 to 1"),
        ("--name a:4 --name b:3", "1 to 6 spots"),
    ],
)
def test_a_bad_flag_gives_the_range(cli, flags, message):
    assert message in cli("table", *flags.split(), status=2)


def test_six_spots_of_four_hands_each_fit_80_by_24():
    spots = " ".join("T98765")
    splits = " ".join(f"{card} {card} 2 3 4 2" for card in spots.split())
    options = Options(Rules(decks=8), 0, cards=f"{spots} 7 {spots} J {splits}")
    picture = Picture("title")
    game = TableGame(options, picture, Seating(1, Fraction(500), [("Ann", 6)]))
    game.screen.ask = lambda question, read, *_: read("5")
    game.screen.choose = lambda question, words, *_: "s" if "s" in words else "."
    game.seat_people()
    game._play_round()
    lines = draw(picture, 80, 20, unicode=True)
    assert sum(line.plain.count("lost $5") for line in lines) == 24
    assert max(map(len, lines)) <= 80


def test_even_money_and_a_face_up_natural_are_paid_at_once(game):
    text = game("T A A 6 K 7 5", "|10|10|n|y", "-u", names=["Don:2"])
    assert ("$110" in text, "$95" in text, "insured" in text) == (True, False, False)
    assert "$115" in game("T A 9 6 K 7 5", "|10|10", "-u", names=["Don:2"])
    assert "$115" not in game("T A 9 6 K 7 5", "|10|10", names=["Don:2"])
    assert "even money" not in game("A A K 5", "|10", "--set", "blackjack_pays=6:5")


@pytest.mark.parametrize(
    ("cards", "key"), [("6 T 9 5 T 9 Qh", "d"), ("A T 9 A T 9 Qh Qd", "s"), ("T T 9 2 T 9 Qh", "d")]
)
def test_a_doubles_card_and_a_split_aces_stay_down_until_the_showdown(game, cards, key):
    def shown(answers, *flags):
        text = game(
            cards, f"|10|10|{key}{answers}", "--set", "double_on=any", *flags, names=["Ann", "Bob"]
        )
        return "Q  " in text or "bust" in text or "$80" in text

    assert [shown(""), shown("", "-u"), shown("|.")] == [False, True, True]


def test_advice_knows_nothing_of_a_face_down_double(game):
    texts = [game(f"6 T 9 5 6 9 {card}", "|10|10|d|a", names=["Ann", "Bob"]) for card in "5K"]
    assert texts[0] == texts[1]


def test_only_bets_that_can_be_made_are_offered(game):
    assert "bet (1 to 40; h half):" in game(LOSS, "|60|.")
    assert "bet (1 to 99; space 1, d double):" in game(LOSS, "|1|.")


def test_the_coachs_line_stays_until_the_next_key(game, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    names = ["Ann", *(f"auto{number}" for number in range(5))]
    text = game("6 T T T T T 6 5 9 9 9 9 9 T T", "|10|.", "--coach", "-F", "--bet", 1, names=names)
    assert "double was better" in text.split("\x1b[H")[-1]


def test_a_counters_options_need_the_count_as_the_standard(cli):
    flags = "--ramp 1:2 --indices i18 --side-count aces --true-count exact --rounding floor"
    assert "leave --standard out" in cli("table", "--standard", "chart", *flags.split(), status=2)
