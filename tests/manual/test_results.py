"""The benchmark page and the README's results say what the baselines say, and no more."""

import re
import runpy

import pytest

from markdown_table import MARKED
from places import ROOT


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(ROOT / "scripts" / "benchmark_page.py")


def test_the_tables_are_made_from_the_rows(script):
    texts = [page.read_text() for page in script["PAGES"]]
    assert list(map(script["filled"], texts)) == texts
    assert set(MARKED.findall("".join(texts))) == set(script["PARTS"])


def test_no_score_stands_outside_those_tables(script):
    page, readme = (MARKED.sub("", each.read_text()) for each in script["PAGES"])
    results = readme.split("## Results")[1].split("\n## ")[0]
    prose = re.sub(r"```.*?```", "", page + results, flags=re.DOTALL)
    # These are an interval's level, a penetration and a precision.
    assert set(re.findall(r"[\d.]+%|\d\.\d+", prose)) <= {"95%", "0.9", "0.005"}


def test_the_quick_tier_tells_a_memory_from_none(script):
    runs, differ = script["RUNS"], script["differ"]
    assert differ(*(runs["memory-short", name, 10**7] for name in ("recurrent", "recurrent-none")))
    assert differ(runs["memory", "recurrent", 10**7], runs["memory", "basic", 0])
    assert not differ(*[runs["memory", "recurrent", 10**7]] * 2)
