"""The report, as a reader uses it in a browser."""

import re
import shutil

import gymnasium as gym
import pytest
from playwright.sync_api import sync_playwright

import bj_gym
from bj_gym.evaluation.hand_words import CARD_WORDS
from bj_gym.game.actions import Action

NAME = '<img src=x onerror="document.title=1">&' + "long" * 20
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    result = bj_gym.evaluate({NAME: "pretrained-ppo"}, rounds=20_000)
    return bj_gym.write_report(result, tmp_path_factory.mktemp("report") / "report.html")


@pytest.fixture
def page(report):
    if not CHROMIUM:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        yield page
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        browser.close()


def cell(page, chart, total, up):
    """The visible cell of a hard total, in the agent's chart (0) or the advice table's (1)."""
    rows = page.locator("table.chart:visible").nth(chart).locator("tr")
    return rows.nth(total - 4).locator("td").nth(up - 2)


def readout(element):
    return element.evaluate("cell => getComputedStyle(cell, '::after').content")


def choose_count(page, label):
    page.locator(".control label").get_by_text(label, exact=True).click()


@pytest.mark.parametrize(("label", "play"), [("-2", "H"), ("+4", "S")])
def test_the_control_changes_the_charts_and_a_cell_gives_the_solvers_values(page, label, play):
    choose_count(page, label)
    (sentence,) = page.locator("p:visible", has_text="unseen cards are").all_inner_texts()
    assert f"true count of {label}," in sentence
    unseen = [int(re.search(rf"(\d+) {word}", sentence)[1]) for word in CARD_WORDS]
    shoe = [count + (value in (2, 3, 10)) for value, count in enumerate(unseen, 1)]
    values = bj_gym.solve("stardust", shoe).values("T 2", "3")
    for chart, policy in enumerate(("pretrained-ppo", "hi-lo")):
        twelve = cell(page, chart, 12, 3)
        assert readout(twelve) == "none"
        twelve.hover()
        assert readout(twelve).startswith('"Ten and two against a three: ')
        shown = re.findall(r"(\w+) ([+-]\d\.\d+)", readout(twelve))
        shown = {Action[name.upper()]: float(value) for name, value in shown}
        assert shown == pytest.approx(values, abs=5.1e-4)
        probed = bj_gym.probe(policy, "T 2", "3", shoe=unseen)
        assert twelve.inner_text() == probed.action.name[0] == play


def test_the_keyboard_moves_the_control_and_reaches_a_cell(page):
    page.locator(".control input:checked").focus()
    page.keyboard.press("ArrowRight")
    assert (
        "true count of +1," in page.locator("p:visible", has_text="unseen cards are").inner_text()
    )
    while page.evaluate("document.activeElement.tagName") != "TD":
        page.keyboard.press("Tab")
    assert readout(page.locator("td:focus")).startswith('"Three and two against a two: hit')


def test_cells_that_differ_are_outlined_and_plays_have_letters_and_shared_colours(page):
    agent, table = (
        chart.locator("td").evaluate_all(
            "cells => cells.map(cell => [cell.innerText, getComputedStyle(cell).backgroundColor,"
            " getComputedStyle(cell).outlineStyle])"
        )
        for chart in page.locator("table.chart:visible").all()
    )
    differs = [one[0] != other[0] for one, other in zip(agent, table, strict=True)]
    assert 0 < sum(differs) < 30
    assert [outline == "solid" for _, _, outline in agent] == differs
    assert len({(code[0], colour) for code, colour, _ in agent + table}) == 5


def test_nothing_overflows_a_phone_and_names_stay_text(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".scroll").first.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert NAME in page.title() and NAME in page.locator(".verdict").inner_text()
    assert page.locator("script, img:not([src^='data:'])").count() == 0


def test_a_print_has_the_chosen_charts_in_colour(page):
    choose_count(page, "+3")
    page.emulate_media(media="print")
    assert page.locator(".control label:visible").all_inner_texts() == ["+3"]
    assert page.locator("table.chart:visible").count() == 2
    assert cell(page, 0, 17, 2).evaluate("c => getComputedStyle(c).printColorAdjust") == "exact"


def test_the_page_has_the_indices_and_mistakes_in_words(report):
    text = report.read_text("utf-8")
    assert re.search(r"hard 12 v 3</td><td>stand</td><td>\+2</td><td>(✓ )?\+\d", text)
    assert re.search(r"<li>\w+ and \w+ against an? \w+: it \w+ where the Hi-Lo table", text)


def test_a_mistakes_cost_agrees_with_the_value_of_the_index_that_it_ignores():
    def ignores_the_count(observations):
        return bj_gym.basic_strategy().predict(observations)[0]

    mistakes = bj_gym.compare([ignores_the_count], rounds=10**5).entries[0].departures.mistakes
    (insurance,) = (each for each in mistakes if each.decision == "insurance")
    table = bj_gym.count_strategy()
    (index,) = (each for each in table.indices if each.play == "insurance")
    assert insurance.advised == Action.INSURANCE
    assert insurance.cost == pytest.approx(table.index_values()[index], rel=0.3)
    assert insurance.true_count > index.count


@pytest.mark.parametrize("rules", [{"surrender": "early"}, {"peek": "never"}, {"decks": "inf"}])
def test_without_a_count_the_cells_have_the_values_of_a_full_shoe(rules, tmp_path):
    rules = rules | {"penetration": 0, "max_hands": 2}
    result = bj_gym.evaluate("composition", rules)
    text = bj_gym.write_report(result, tmp_path / "report.html").read_text("utf-8")
    pattern = r'data-values="Ten and six against a ten: (.*?)">(\w+)<'
    (values, code), _ = re.findall(pattern, text)
    best = max(bj_gym.solve(rules).values("T 6", "T").items(), key=lambda item: item[1])
    assert values.startswith(f"{best[0].name.lower()} {best[1]:+.3f}")
    assert code[0] == "R" and "<input" not in text


def test_a_report_needs_a_result_and_an_html_name(tmp_path):
    with pytest.raises(ValueError, match="result of evaluate or compare"):
        bj_gym.write_report(gym.make("CasinoBlackjack-v0"), tmp_path / "report.html")
    with pytest.raises(ValueError, match=r"must end in \.html"):
        bj_gym.write_report(bj_gym.compare(["basic"], rounds=10), tmp_path / "model.zip")
    assert not [*tmp_path.iterdir()]
