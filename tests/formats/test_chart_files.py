"""Strategy chart files as policies."""

import pytest

from bj_gym import Action, basic_strategy, count_strategy, grade, load_rules, simulate
from bj_gym.formats.charts import ChartFile
from bj_gym.strategy.card_file import card_strategy
from places import DATA

CHARTS = DATA / "charts"

CARD = (CHARTS / "letters.csv").read_text("utf-8")


@pytest.fixture
def card(tmp_path):
    def plays(text, encoding="utf-8", **rules):
        (tmp_path / "card.csv").write_bytes(text.encode(encoding))
        return card_strategy(ChartFile(tmp_path / "card.csv"), load_rules(rules))

    return plays


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(CHARTS.iterdir()), ids=lambda path: path.stem)
def test_one_card_in_five_layouts_has_one_value(path):
    assert grade(str(path)).ev == pytest.approx(-0.003567822525, abs=1e-9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (",", "\t"),
        (",", " ; "),
        ("\n", ",,\r\n\r\n"),
        ("Dh", "D"),
        ("Ds", "d / s"),
        ("Rh", "Surrender"),
        ("\n88", "\n8-8"),
        ("\nA7", "\nSoft 18"),
        (CARD[CARD.index("13,") : CARD.index("15,")], "13\u201314,S,S,S,S,S,H,H,H,H,H\n"),
        (",2,3,4", "Ren\xe9's card\nsep=,\n,2,3,4"),
    ],
)
def test_a_card_as_people_save_it_reads_like_a_clean_one(card, old, new, encoding):
    assert (card(CARD.replace(old, new), encoding).table.plays == card(CARD).table.plays).all()


PROSE = [
    '"For shoe games where you may double after a split, and the dealer must stand on soft 17"',
    "For games where you may double after a split, and the dealer must stand on all 17s",
    "Never take insurance against an ace",
    "My chart v2 for 6 decks or more, soft 17 stands",
    "For play against a dealer who must stand on 17",
    "Late surrender",
    "Dh,Double if allowed; otherwise hit",
    "Key:,H,Hit,S,Stand",
    "Double after split,Yes",
]


@pytest.mark.parametrize("line", PROSE)
def test_a_line_of_prose_is_skipped_above_or_below_a_chart(card, line):
    for text in (f"{line}\n{CARD}", f"{CARD}\n{line}\n"):
        assert (card(text).table.plays == card(CARD).table.plays).all()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\nA2,", '\n"A,2 (13)",'),
        ("\nA2,", "\nA2 (3 or 13),"),
        ("\nA7,", '\n"18 (A,7)",'),
        ("\n88,", "\n8-8 (hard 16),"),
        ("\nAA,", "\nAA (12),"),
        ("\nAA,", "\nAA (always split),"),
        ("\nA2,", "\nSoft hands with an ace (counted as 11)\n13,"),
        (",2,3,4", "Your hard hand / dealer's up card,2,3,4"),
        ("\n99,", ",Always split 8s\n99,"),
        ("\n99,", ",16\n99,"),
    ],
)
def test_totals_notes_and_wordy_headings_change_nothing(card, old, new):
    assert old in CARD
    assert (card(CARD.replace(old, new)).table.plays == card(CARD).table.plays).all()


def test_bare_and_conditional_codes(card):
    bare = card(CARD.replace("Ds", "D").replace("17,S,S", "17,R,S"))
    assert bare.advise("A 3 4", "3") == bare.advise("T 4 3", "2") == Action.STAND
    text = CARD.replace("44,H,H,H,P,P", "44,H,H,H,Ph,Y/N")
    for das, play in ((True, Action.SPLIT), (False, Action.HIT)):
        assert {card(text, double_after_split=das).advise("4 4", up) for up in "56"} == {play}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12,H,H,H", "12,H,,H", "line 9: hard 12 v 3 is missing"),
        ("12,H,H,H", "12,H,X,H", "line 9: hard 12 v 3, 'X', is not a known code"),
        ("12,H,H,H", "12,H,P,H", "line 9: .* only for pairs"),
        ("12,H,H,H", "12,H,H,H,H", "line 9: there are more plays"),
        ("A4,H,H,Dh,Dh,Dh,H,H,H,H,H\n", "", "near line 19: soft 15 v 2 is missing"),
        ("\n88,", "\n8-Aug,", "line 32: '8-aug' is not a known hand"),
        ("\nA2,", "\nA2 (14),", "the total in 'a2 .14.' does not match the hand"),
        ("\n99,", ",18\n99,", "line 32: there are more plays or numbers"),
        ("\n99,", ",surrender against an ace\n99,", "line 32: .* cannot be read"),
        ("\n13,", "\n12,", "line 10: hard 12 v 2 is 'S', but line 9"),
        (",2,3,4,5,6,7,8,9,T,A\n", "", "line 1: a row of the dealer's up cards"),
        (CARD, "", "holds no chart; a chart has a line of up cards"),
        (CARD, "hand_type,hand,up_card,action", "holds no chart"),
    ],
    ids=range(13),
)
def test_a_fault_is_named_with_its_line(card, old, new, message):
    with pytest.raises(ValueError, match=message):
        card(CARD.replace(old, new))


@pytest.mark.parametrize("rules", ["stardust", "horseshoe", "european"])
def test_what_chart_writes_reads_back(cli, tmp_path, rules):
    cli("chart", "--rules", rules, "--out", tmp_path / "c.csv", "--out", tmp_path / "c.json")
    wanted = pytest.approx(basic_strategy(rules).ev, abs=1e-12)
    assert (grade(tmp_path / "c.csv", rules).ev, grade(tmp_path / "c.json").ev) == (wanted, wanted)


def test_a_counters_json_reads_back_with_its_indices_and_bets(cli, tmp_path):
    cli(
        "chart",
        "--count",
        "hi-lo",
        "--bets",
        "1,8",
        "--out",
        tmp_path / "c.json",
        "--out",
        tmp_path / "c.csv",
    )
    played = simulate(tmp_path / "c.json", rounds=10**5)
    assert played == simulate(count_strategy(bets=(1, 8)), rounds=10**5)
    assert "lists indices" in cli("grade", tmp_path / "c.csv", status=2)
