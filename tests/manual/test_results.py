"""The benchmark page and the README's results say what the baselines say, and no more."""

import re
import runpy

import pytest

from bj_gym.game.tasks import TASKS
from markdown_table import MARKED
from places import ROOT


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(ROOT / "scripts" / "figures" / "benchmark_page.py")


def test_the_tables_are_made_from_the_rows(script):
    texts = [page.read_text("utf-8") for page in script["PAGES"]]
    assert list(map(script["filled"], texts)) == texts
    assert set(MARKED.findall("".join(texts))) == set(script["PARTS"])


def test_no_score_stands_outside_those_tables(script):
    page, readme = (path.read_text("utf-8") for path in script["PAGES"])
    (results,) = (section for section in readme.split("\n## ") if "<!-- readme -->" in section)
    prose = re.sub(r"```.*?```", "", MARKED.sub("", page + results), flags=re.DOTALL)
    # These are not scores: an interval's level, the ceiling itself, a penetration and a precision.
    assert set(re.findall(r"[\d.]+%|\d\.\d+", prose)) <= {"95%", "100%", "90%", "0.5"}


def test_the_page_defines_every_task_and_score_before_its_first_result(script):
    introduction = MARKED.split(script["PAGES"][0].read_text("utf-8"))[0]
    assert [task for task in TASKS if f"| `{task}` |" not in introduction] == []
    for name in script["SCORE_NAMES"].values():
        assert f"**{name}**" in introduction.lower()


def test_the_headline_names_the_learner_behind_each_score(script):
    for task, row in zip(TASKS, script["headline"]().splitlines()[2:], strict=True):
        learner, score = re.search(r"\| `([\w-]+)` (\S+ \(.*?\)) \|", row).groups()
        assert score == script["with_range"](script["RUNS"][task, learner, 10**8])


def test_the_quick_tier_tells_a_memory_from_none(script):
    runs, differ = script["RUNS"], script["differ"]
    assert differ(*(runs["memory-short", name, 10**7] for name in ("recurrent", "recurrent-none")))
    assert differ(runs["memory", "recurrent", 10**7], runs["memory", "basic", 0])
    assert not differ(*[runs["memory", "recurrent", 10**7]] * 2)
