"""Charts, ramps and lists of indices in common layouts are parsed, or rejected by line number."""

import logging

import pytest

from bj_gym import count_strategy, load_policy, load_rules
from bj_gym._inputs.files import MAX_FILE_BYTES, read_text
from bj_gym.formats.indices import read_index_file
from bj_gym.formats.ramps import read_ramp
from places import DATA

CARD = (DATA / "charts" / "letters.csv").read_text("utf-8")

HEADER, *ROWS = CARD.splitlines()

TEN_DOLLARS = load_rules("stardust", min_bet=10)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


def bet_at_each_count(ramp):
    return [[1, *(bet for c, bet in ramp.items() if c <= count)][-1] for count in range(-11, 12)]


@pytest.mark.parametrize(
    "text",
    [
        "Bet size,True count\n2,1\n4,2\n8,3",
        "units;tc\n2;+1\n4;+2\n8;+3",
        "TC,Bet,Note\n1,2,start\n2,4,\n3,8,top",
        "Edge,True count,Bet ($)\n0.2%,1,20\n0.7%,2,40\n1.2%,3,80",
        "Spread 1:8\n<=0,1\n1,2\n2,4\n3+,8",
        "6 decks, 1-8 spread\n-2.0,1.0\n1.0,2.0\n2.0,4.0\n3.0,8.0",
        '{"1": 2, "2": 4, "3+": 8}',
        '{\n "ramp": {\n  "<=0": 1,\n  "1": 2,\n  "2": 4,\n  "3": 8\n }\n}',
        "| TC | Bet |\n|---|---|\n| 0 or less | $10 |\n| 1 | $20|\n| +2 | $40 |\n| \u22653 | $80 |",
        "True count,0,1,2,3\nUnits,1,2,4,8",
        "TC 1: 2 units\nTC 2: 4 units\nTC >2: 8 units\nGood luck!",
        "1 2\n2 4\n2 4\n3 8",
    ],
)
def test_a_ramp_reads_like_the_clean_one(saved, text):
    parsed = read_ramp(saved(text), TEN_DOLLARS)
    assert bet_at_each_count(parsed) == bet_at_each_count({1: 2, 2: 4, 3: 8})


def test_a_ramps_first_line_is_never_lost(saved):
    for first, count in (("-99: sit out", -99), ("-5,wong out", -5), ("<1,0", -99)):
        assert read_ramp(saved(f"{first}\n1:2"), TEN_DOLLARS) == {count: 0, 1: 2}
    assert read_ramp("2:$45,3:6", TEN_DOLLARS) == read_ramp({2: "$45", 3: 6}, TEN_DOLLARS)
    assert read_ramp("2:$45,3:6", TEN_DOLLARS) == {2: 4.5, 3: 6}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Bet 2 at TC 1\n2,4", "line 1.*count,bet"),
        ("1,2\notherwise,1", "line 2"),
        ("1,2,3\n2,4,6", "line 1"),
        ("TC,Bet,Hands\n1,2,1\n2,4,2", "line 3.*one spot"),
        ("TC,Small bet,Large bet\n1,2,4", "line 1.*several columns"),
        ("<=0,0\n2,4", r"no bet for the count \+1"),
        ("1.5,2", "line 1"),
        ("TC,Bet\n#N/A,2\n3,8", "line 2"),
        ("TC,Bet\n1,2\n#DIV/0!,8", "line 3"),
    ],
)
def test_a_ramp_that_may_be_misread_is_refused(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_ramp(saved(text), TEN_DOLLARS)


@pytest.fixture
def indices(saved):
    computed = count_strategy().indices
    return lambda text: list(map(str, read_index_file(saved(text), computed)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ins +3", "insure at +3 or more"),
        ("Take insurance at TC 3 or higher", "insure at +3 or more"),
        ("K,K v 5 split 5", "T,T v 5: split at +5 or more"),
        ("Pair of 10s vs 6, Split, 4", "T,T v 6: split at +4 or more"),
        ("20 vs 5: +5", "T,T v 5: split at +5 or more"),
        ("17 v A surrender 2", "hard 17 v A: surrender at +2 or more"),
        ("17 v A surrender 2 or less", "hard 17 v A: surrender at +2 or less"),
        ("13v2 stand \u22121", "hard 13 v 2: stand at -1 or more"),
        ("13v2 hit -1", "hard 13 v 2: stand at -1 or more"),
        ("13v3 hit below -2", "hard 13 v 3: stand at -2 or more"),
        ("13v2 -1-", "hard 13 v 2: stand at +0 or more"),
        ("11 v Ace hit 1", "hard 11 v A: double at +1 or more"),
        ("16vT 0+", "hard 16 v T: stand at +0 or more"),
        ("1. 12 vs 2 stand 3.0\n12v2 stand 3", "hard 12 v 2: stand at +3 or more"),
        ("A-8 v 6 double >= 1", "soft 19 v 6: double at +1 or more"),
        ("A,8 v 6 stand <= 0", "soft 19 v 6: double at +1 or more"),
        ("Soft totals\n19 v 5 double 2", "soft 19 v 5: double at +2 or more"),
        ("Fab 4 surrenders\n16 v 10, -1", "hard 16 v T: surrender at -1 or more"),
        ("Hand,Up card,Count,Play\n10,10,4,Double/Hit", "hard 10 v T: double at +4 or more"),
        ("Index,Dealer,Player,Action\n3,2,12,Hit/Stand", "hard 12 v 2: stand at +3 or more"),
        ("#,Play,Index\n7,9 vs 2,+1", "hard 9 v 2: double at +1 or more"),
        (
            'Player hand,Dealer,Index,Basic play,Deviation\n"10,10",5,5,Stand,Split',
            "T,T v 5: split at +5 or more",
        ),
    ],
)
def test_an_index_reads_as_it_was_meant(indices, text, expected):
    assert indices(f"{text}\n") == [expected]
    assert indices(f"Illustrious 18, 6 decks, S17\n{text}\n") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "TTv5 don't split 4",
        "13v2 hit -1+",
        "16vT stand 0.5",
        "Hand,Up,TC S17,TC H17\n9,2,1,1",
        "#REF!,T,stand,0\n13,2,stand,-1",
        "16,T,stand,#VALUE!",
    ],
)
def test_an_index_that_may_be_misread_is_refused(indices, text):
    with pytest.raises(ValueError, match=r"line 1.*16vT stand 0"):
        indices(text)


def kind_and_total(row):
    label, _, plays = row.partition(",")
    if label[0] == label[-1] and label not in ("11", *"56789"):
        return "pair", label[0], plays
    return ("soft", 11 + int(label[1]), plays) if label[0] == "A" else ("hard", label, plays)


@pytest.mark.parametrize(
    "text",
    [
        "6 decks, dealer stands on soft 17\nDouble after split\n" + CARD,
        CARD.replace("\n5,", "\n2" + ",H" * 10 + "\n3" + ",H" * 10 + "\n5,"),
        "\n".join([",Two,Three,Four,Five,Six,Seven,Eight,Nine,Jack,Ace", *ROWS]),
        "\n".join([",2,3,4,5,6,7,8,9,10/J/Q/K,A/11", *ROWS]),
        "\n".join(["type," + HEADER, *("{},{},{}".format(*kind_and_total(r)) for r in ROWS)]),
        "\n".join([HEADER + ",type", *("{1},{2},{0}".format(*kind_and_total(r)) for r in ROWS)]),
        "\n".join(f"| {row.replace(',', ' | ')} |" for row in [HEADER, "---," * 10 + "---", *ROWS]),
        CARD.replace("\nA6,", "\nA:6,").replace("\nA2,", "\nA/2,").replace("\n77,", "\n7:7,"),
        "\n".join(row for row in CARD.splitlines() if not row.startswith(("55,", "TT,"))),
        CARD.replace("Rh", "H") + "Late surrender\n16,,,,,,,,SUR,SUR,SUR\n15,,,,,,,,,SUR,\n",
    ],
    ids=range(10),
)
def test_a_chart_reads_like_the_clean_one(saved, text):
    clean, parsed = (load_policy(saved(content)).table.plays for content in (CARD, text))
    assert (parsed == clean).all()


def test_valid_utf_8_is_utf_8_and_the_rest_is_still_read(saved):
    for text in ("13v2 stand \u22121\n12v5 stand \u22122", "\u2265", "Ren\xe9"):
        assert read_text(saved(text)) == read_text(saved(text, "utf-16")) == text
    assert read_text(saved("Ren\xe9 \u2013", "cp1252")) == "Ren\xe9 \u2013"


@pytest.mark.parametrize("filler", [" ", "1", ",", "1:", "a ", '"'])
def test_a_file_of_junk_up_to_the_limit_is_refused(saved, indices, filler):
    """With a pattern that backtracks, this would run for days."""
    for length in (1900, MAX_FILE_BYTES - 2, MAX_FILE_BYTES):
        text = "a" + (filler * length)[:length] + "x"
        for read in (indices, lambda t: read_ramp(saved(t), TEN_DOLLARS)):
            with pytest.raises(ValueError, match=r"table\.csv"):
                read(text)


def test_the_user_is_told_what_was_read(saved, caplog, cli, capsys):
    with caplog.at_level(logging.INFO, "bj_gym"):
        read_ramp(saved("My ramp\nbet,tc\n4,2"), TEN_DOLLARS)
        load_policy(saved(CARD))
    assert "the bets 4 from +2, in minimum bets of $10. Skipped as titles: line 1." in caplog.text
    assert "8 soft, 10 pairs" in caplog.text
