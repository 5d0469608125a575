"""Charts, ramps and lists of indices in the forms that people ordinarily type."""

import pytest

from bj_gym import count_strategy, grade, load_rules
from bj_gym.formats.indices import read_index_file
from bj_gym.formats.ramps import read_ramp
from places import ROOT

TYPED = ROOT / "tests" / "data" / "typed"


def test_a_chart_needs_no_pairs_where_the_rules_have_no_splits():
    chart = TYPED / "chart-hit-stand.csv"
    assert grade(chart, "sutton-barto").ev == pytest.approx(-0.0440596, abs=1e-7)
    assert grade(chart, {"max_hands": 1}).exact
    with pytest.raises(ValueError, match="the pairs are missing"):
        grade(chart, "stardust")


@pytest.mark.parametrize(("soft", "hard"), [("S", ""), (" soft", "H"), ("s", " hard")])
def test_a_total_may_end_in_its_kind(tmp_path, soft, hard):
    text = (TYPED / "chart-soft-suffix.csv").read_text("utf-8")
    for total in range(9, 21):
        text = text.replace(f"\n{total}S,", f"\n{total}{soft},").replace(
            f"\n{total},", f"\n{total}{hard},"
        )
    (tmp_path / "chart.csv").write_text(text, "utf-8")
    assert grade(tmp_path / "chart.csv").ev == pytest.approx(-0.0040592, abs=1e-7)


def test_a_column_of_edges_may_hold_words():
    assert read_ramp(TYPED / "ramp-with-edges.md", load_rules()) == {0: 1, 1: 2, 2: 3, 3: 6}


def test_a_header_may_say_that_the_play_is_made_at_or_above_the_index(tmp_path):
    path, computed = TYPED / "indices-play-at-index.md", count_strategy().indices
    assert [(i.hand, i.up, i.play, i.count, i.above) for i in read_index_file(path, computed)] == [
        ("any", "A", "insurance", 3, True),
        ("hard 12", "2", "stand", 3, True),
        ("hard 11", "A", "double", 1, True),
        ("hard 13", "2", "stand", -1, True),
    ]
    (tmp_path / "hit.md").write_text(path.read_text("utf-8") + "| 12 v 4 | 0 | Hit |\n", "utf-8")
    with pytest.raises(ValueError, match="wrong direction"):
        read_index_file(tmp_path / "hit.md", computed)
