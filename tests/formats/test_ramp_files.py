"""Ramps and indices, as players type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bj_gym import count_strategy, load_rules
from bj_gym._inputs.errors import InputError
from bj_gym.formats.ramps import read_ramp

STARDUST = load_rules()


@pytest.mark.parametrize(
    "text", ["+2:4, +3: 6.5", "TC2=4; tc 3 = 6.5", "3:6.5 2:4", "2+:4x,3+:6.5x"]
)
def test_ramps_as_people_type_them(text, tmp_path):
    assert read_ramp(text, STARDUST) == {2: 4, 3: 6.5}
    for content in (f"My ramp\n{text}\n", "count;bet\r\n+2;4\r\n3;6.5\r\n"):
        (tmp_path / "ramp.csv").write_text(content, "utf-16")
        assert read_ramp(tmp_path / "ramp.csv", STARDUST) == {2: 4, 3: 6.5}


def test_no_line_with_a_figure_is_taken_for_a_title(tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text('"count","bet"\n"\u20131","2"\n', "utf-8")
    assert read_ramp(path, STARDUST) == {-1: 2}
    for text in ("count,bet\n(1),2\n2,3", "minus one,2\n2,3"):
        path.write_text(text, "utf-8")
        with pytest.raises(InputError, match="line"):
            read_ramp(path, STARDUST)


@given(st.dictionaries(st.integers(-20, 20), st.sampled_from([0, 1, 2.5, 1000]), min_size=1))
def test_a_written_ramp_reads_back(ramp):
    assert read_ramp(",".join(f"{count}:{bet}" for count, bet in ramp.items()), STARDUST) == ramp


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,4,8", "each count its bet"),
        ("2:$5000", "in money"),
        ("2:6,5", "each count its bet"),
        ("1.5:2", "each count its bet"),
        ("2:1001", "limits"),
        ("2:0.5", "limits"),
        ("2:2,+2:3", "twice"),
        ("40:2", "go up to"),
        ("lost.csv", "cannot read"),
    ],
)
def test_a_bad_ramp_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        count_strategy(ramp=text)


def test_index_files_as_people_type_them(cli, tmp_path):
    def read(text):
        (tmp_path / "mine.txt").write_text(text, "utf-8")
        return [
            tuple(vars(i).values())[:4]
            for i in count_strategy(indices=tmp_path / "mine.txt").indices
        ]

    for text in (
        "My 4 indices\n\ninsurance +3\n16vT 0\n10,10 vs 5: +5  # rare\nA8 v 6 double 1\n",
        "Insurance=3; 16 v 10 stand @ 0; TTv5 split TC5; soft 19v6 +1 double",
        "hand;up;index\ninsure;3\n16;T;0\nT,T;5;5\nA,8;6;1\n",
    ):
        assert read(text) == [
            ("any", "A", "insurance", 3),
            ("hard 16", "T", "stand", 0),
            ("T,T", "5", "split", 5),
            ("soft 19", "6", "double", 1),
        ]
    for text, cause in {
        "16vT 0\n12v4 fold -1": "line 2",
        "16vT 0\n16v10 stand 1": "twice",
        "16vT 9": "its play",
        "10;10;5": "cannot be read",
        "16vT split 2": "no chart has",
        "A title": "no indices",
    }.items():
        with pytest.raises(InputError, match=cause):
            read(text)
    cli("chart", "--count", "hi-lo", "--ramp", "1:2", "--out", tmp_path / "all.csv")
    assert count_strategy(indices=tmp_path / "all.csv").indices == count_strategy().indices
