"""A small table is parsed completely or rejected. Nothing that affects play is ever dropped."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_gym import count_strategy, load_policy, load_rules
from bj_gym._inputs.errors import InputError
from bj_gym.charts.index import Index
from bj_gym.formats.charts import ChartFile
from bj_gym.formats.indices import read_index_file
from bj_gym.formats.ramps import read_ramp
from bj_gym.formats.replies import parse_reply
from places import DATA

CARD = (DATA / "charts" / "letters.csv").read_text("utf-8")
AT_TEN = load_rules(min_bet=10)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path, computed = tmp_path_factory.mktemp("tables") / "table.csv", count_strategy().indices
    readers = {
        "ramp": lambda: read_ramp(path, AT_TEN),
        "running ramp": lambda: read_ramp(path, AT_TEN, True),
        "indices": lambda: read_index_file(path, computed),
        "chart": lambda: ChartFile(path).orders(True).tolist(),
    }

    def read(kind, text):
        path.write_text(text, "utf-8", newline="")
        return readers[kind]()

    return read


def markdown(*rows):
    return "\n".join(f"| {row} |" for row in (rows[0], "--- | ---", *rows[1:]))


@pytest.mark.parametrize(
    ("text", "ramp"),
    [
        ("TC,Bet (\u20ac)\n1,10\n2,20", {1: 1, 2: 2}),
        ("Count;Stake in \xa3\n3;25\n4;1,000", {3: 2.5, 4: 100}),
        ("TC,Bet\n1,\u20ac20\n2,4x", {1: 2, 2: 4}),
        (markdown("TC | Bet", "1 | 1\xd7", "2 | 3\xd7"), {1: 1, 2: 3}),
        (markdown("TC | Bet", "1 | 1u (smallest)", "2 | 3u"), {1: 1, 2: 3}),
        (markdown("TC | Bet", "1 | table minimum", "2 | 3"), {1: 1, 2: 3}),
        (markdown("Units | Count", "min | 0", "6 (the cap) | +4"), {0: 1, 4: 6}),
        ("- TC 1: 1 unit\n- TC 2: 3 units", {1: 1, 2: 3}),
        ("\u2022 TC -1: sit out\n\u2022 TC 5: 9u", {-1: 0, 5: 9}),
        ("Bet TC\n4 2", {2: 4}),
        ('{"2": "$40", "3": "6x"}', {2: 4, 3: 6}),
        ('{"ramp": {"2": 4e0}}', {2: 4}),
    ],
)
def test_an_ordinary_ramp_is_read(read, text, ramp):
    assert read("ramp", text) == ramp


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("ramp", markdown("TC | Bet", "<=0 | 1 unit (leave at TC -3)", "1 | 2"), "line 3"),
        ("ramp", "count,bet\n1,2\nbet,count\n8,3", "line 3: a header must come before"),
        ("ramp", "TC,Bet\n1,$10\n2,20\n3,$50", "some of the ramp's bets are money"),
        ("ramp", "2:30\n4:\u20ac80", "some of the ramp's bets are money"),
        ("ramp", "Running count,Bet\n4,2\n8,4", 'needs true_count="running"'),
        ("ramp", "RC 2: 3", 'needs true_count="running"'),
        ("running ramp", "True count,Bet\n4,2", "are true counts"),
        ("ramp", markdown("TC | Bet multiplier | Bet at a $5 unit", "1 | 1x | $5"), "several col"),
        ("ramp", "Bets in dollars\n1,20", "line 1"),
        ("ramp", "TC,Bet,Note\n1,2,only below 3", "line 2"),
        ("ramp", '{"1": 2, "1": 3}', "twice"),
        ("ramp", '{"1": 2 "2": 3}', "not a JSON object"),
        (
            "indices",
            markdown("hand | count | play", "16 v 9 | 5 | stand when you cannot"),
            "line 3",
        ),
        ("indices", "hand,up,running count\n12,2,3", "needs true_count"),
        ("indices", "hand,up,play,count\n13,2,stand,(1)", "line 2: .* may be a negative"),
        ("indices", "hand;up;play;count\n12;5;stand;2-", "line 2: .* may be a negative"),
        ("ramp", "TC,Bet\n(2),0\n0,1\n3,4", "line 2"),
        ("indices", "12v2 stand 3\nbut hit 13 there", "line 2"),
        ("chart", CARD + "Surrender 17 v A", "line 36"),
        ("chart", CARD + "Ace-Nine,,,,Ds,Ds", "line 36"),
        ("chart", "Hit a soft eighteen against a nine\n" + CARD, "line 1"),
        ("chart", CARD.replace("H", "1").replace("S", "0"), "number the plays"),
        ("chart", 'state,stand,hit\n"(4, 1, 0)",0,1', "is a Q table"),
        ("chart", "junk\n" * 200_000, "more than 5,000 lines"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_wholly_understood_is_refused_with_its_cause(read, kind, text, cause):
    with pytest.raises(InputError, match=cause):
        read(kind, text)


def test_a_ramp_by_the_running_count_is_for_that_count(tmp_path):
    (tmp_path / "ko.csv").write_text("Running count,Bet\n2,2\n4,8", "utf-8")
    counter = count_strategy(count="ko", ramp=tmp_path / "ko.csv", true_count="running")
    assert (counter.ramp[1], counter.ramp[2], counter.ramp[4]) == (1, 2, 8)


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("hand,up,count,play\n12,6,-1,stand (hit below)", Index("hard 12", "6", "stand", -1)),
        ("10 v A double 4 (hit otherwise)", Index("hard 10", "A", "double", 4)),
        ("- 12 v 3: stand at 2", Index("hard 12", "3", "stand", 2)),
        ("* 9 v 7: double at 3 (rare)", Index("hard 9", "7", "double", 3)),
    ],
)
def test_an_ordinary_index_is_read(read, text, index):
    assert read("indices", text) == [index]


@pytest.mark.parametrize(
    "text",
    [CARD.replace("AA,", "1111,"), CARD.replace(",", "  "), CARD.replace(",", " ").lower()],
    ids=range(3),
)
def test_an_ordinary_chart_is_read(tmp_path, text):
    (tmp_path / "card.txt").write_text(text, newline="", encoding="utf-8")
    clean = load_policy(DATA / "charts" / "letters.csv")
    assert (load_policy(tmp_path / "card.txt").table.plays == clean.table.plays).all()


@st.composite
def laid_out(draw, rows):
    """Rows of cells as the text of a CSV, tab-separated or Markdown file."""
    form = draw(st.sampled_from(["{}", "| {} |"] if rows[0][1:] else ["{}"]))
    delimiter = " | " if "|" in form else draw(st.sampled_from([",", ";", "\t", ", "]))
    lines = [form.format(delimiter.join(row)) for row in rows]
    title = draw(st.sampled_from(["", "\ufeff", "My own\n", "6 decks S17\n\n"]))
    case = draw(st.sampled_from([str, str.upper, str.lower]))
    return case(title + draw(st.sampled_from(["\n", "\r\n", "\n\n"])).join(lines))


@st.composite
def ramps(draw):
    ramp = draw(st.dictionaries(st.integers(-9, 9), st.integers(2, 12), min_size=1, max_size=4))
    heading, bet = draw(st.sampled_from([("Bet", "{}"), ("Units", "{}x"), ("Bet ($)", "{}0")]))
    rows = [["True count", heading], *([f"{c:+d}", bet.format(b)] for c, b in ramp.items())]
    step = draw(st.sampled_from([1, -1]))
    forms = (
        laid_out([row[::step] for row in rows]),
        laid_out([[f"{c}:{b}"] for c, b in ramp.items()]),
    )
    return "ramp", draw(st.one_of(*forms, st.just(json.dumps(ramp)))), ramp


@st.composite
def index_lists(draw):
    cells = [("hard 13", "2", "stand"), ("soft 19", "6", "double"), ("T,T", "5", "split")]
    chosen = draw(st.lists(st.sampled_from(cells), min_size=1, unique=True))
    indices = [Index(*cell, draw(st.integers(-9, 9))) for cell in chosen]
    rows = [[i.hand.replace(",", ""), i.up, i.play, str(i.count)] for i in indices]
    typed = laid_out([["{} v {} {} {}".format(*row)] for row in rows])
    return "indices", draw(typed | laid_out([["hand", "up", "play", "count"], *rows])), indices


@st.composite
def charts(draw):
    rows = [line.split(",") for line in CARD.splitlines()]
    rows[draw(st.integers(1, 24))][draw(st.integers(1, 10))] = draw(st.sampled_from(["S", "Dh"]))
    return "chart", draw(laid_out(rows)), "\n".join(map(",".join, rows))


TABLES = ramps() | index_lists() | charts()


@given(TABLES)
def test_a_table_in_any_stated_layout_reads_back(read, table):
    kind, text, expected = table
    assert read(kind, text) == (read(kind, expected) if kind == "chart" else expected)


@settings(max_examples=300)
@given(ramps() | index_lists(), st.sampled_from(["37", "surrender", "or less", "below"]), st.data())
def test_with_a_number_a_play_or_a_direction_added_it_never_reads_as_before(
    read, table, word, data
):
    kind, text, _ = table
    before = read(kind, text)
    gaps = [at for at in range(1, len(text) + 1) if not text[at - 1 : at + 1].isalnum()]
    at = data.draw(st.sampled_from(gaps))
    added = data.draw(st.sampled_from([" {} ", " ({}) ", "\n{}\n"])).format(word)
    if added == "\nsurrender\n":
        added = "\nsurrender 17\n"  # The word alone is a heading.
    with suppress(InputError):
        assert read(kind, text[:at] + added + text[at:]) != before


@settings(max_examples=200)
@given(charts(), st.sampled_from(["stand 12 v 2", "A7 vs. A", "split tens against a 6"]), st.data())
def test_with_a_hand_against_an_up_card_added_a_chart_never_reads_as_before(
    read, chart, words, data
):
    kind, text, _ = chart
    before = read(kind, text)
    gaps = [at for at in range(1, len(text) + 1) if not text[at - 1 : at + 1].isalnum()]
    at = data.draw(st.sampled_from(gaps))
    added = data.draw(st.sampled_from([" {} ", " ({}) ", "\n{}\n"])).format(words)
    with suppress(InputError):
        assert read(kind, text[:at] + added + text[at:]) != before


def test_whole_numbers_may_have_a_decimal_point(read):
    wanted = [Index("hard 16", "T", "stand", 0)]
    assert read("indices", "hand,up,play,count\n16.0,10.0,stand,0.0") == wanted
    assert read("indices", "16.0 v 10.0 stand 0.0") == wanted
    assert read("ramp", "count,bet,hands\n2.0,4.0,1.0\n3.0,4.05,1.0") == {2: 4, 3: 4.05}


PIECES = st.sampled_from(
    [*'\n\n,,;|\t (){}[]"#$-+<>=:./0129ATv', "hit", "tc", "bet", "soft ", "ins", "answer:", "\0"]
)


@pytest.mark.slow
@settings(max_examples=400)
@given(TABLES, st.lists(PIECES, max_size=8).map("".join), st.integers(0, 200), st.integers(0, 9))
def test_no_damage_to_a_table_or_a_reply_gives_a_traceback(read, table, junk, at, lost):
    kind, text, _ = table
    text = text[:at] + junk + text[at + lost :]
    assert parse_reply(text, 63) in (None, *range(6))
    with suppress(InputError):
        read(kind, text)
