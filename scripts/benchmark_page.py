"""Writes the benchmark page's tables and curves, and the README's results, from the baselines."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

import bj_gym
from bj_gym.benchmark.baselines import Baseline
from bj_gym.benchmark.seeds import Mean, mean_of_seeds
from bj_gym.report.plots.scores import draw_baselines
from bj_gym.tasks import TASKS
from markdown_table import fill_marked, table

ROOT = Path(__file__).resolve().parents[1]
BUDGETS = 10**6, 10**7, 10**8
QUICK = "play-payout", "goal", "memory-short", "memory"
HAND, CARDS = "its hand and the Hi-Lo count", "its hand, and the cards as they come"
README = [
    ("play", HAND, "expected"),
    ("play-payout", HAND, "payout"),
    ("memory-payout", CARDS, "payout"),
    ("memory", CARDS, "expected"),
    ("goal", "its hand, money and rounds left", "1 at the goal"),
]

RUNS: dict[tuple[str, str, int], list[Baseline]] = defaultdict(list)
for each in bj_gym.baselines():
    RUNS[each.task, each.learner, each.budget].append(each)


def mean(runs: Sequence[Baseline]) -> Mean:
    return mean_of_seeds([(run.score, run.stderr) for run in runs])


def percent(task: str, figure: float) -> str:
    return f"{100 * figure:z.{TASKS[task].digits}f}"


def with_interval(runs: Sequence[Baseline]) -> str:
    if not runs:
        return ""
    task, found = runs[0].task, mean(runs)
    half = found.interval[1] - found.score
    return percent(task, found.score) + (f" ±{percent(task, half)}" if half else "")


def steps(budget: int) -> str:
    return f"{budget:.2g}".replace("e+0", "e")


def groups(task: str, *, learned: bool) -> list[list[Baseline]]:
    """The task's rows by learner and budget, best first."""
    found = [
        runs for key, runs in RUNS.items() if key[0] == task and bool(key[2]) == learned and runs
    ]
    return sorted(found, key=lambda runs: mean(runs).score, reverse=TASKS[task].is_share)


def best_entry(task: str, budget: int | None = None) -> list[Baseline]:
    entries = (runs for runs in groups(task, learned=True) if runs[0].kind == "entry")
    return next((runs for runs in entries if budget in (None, runs[0].budget)), [])


def best_reference(task: str) -> str:
    (row,) = groups(task, learned=False)[0]
    return f"{row.learner} {percent(task, row.score)}"


def headline() -> str:
    rows = []
    for task in TASKS:
        best = [best_entry(task, budget) for budget in BUDGETS]
        arrow = "↑" if TASKS[task].is_share else "↓"
        scores = (with_interval(runs) for runs in best)
        rows.append([f"`{task}`", f"{TASKS[task].measure} {arrow}", *scores, best_reference(task)])
    return table(["task", "score", *map(steps, BUDGETS), "best reference"], rows)


def results() -> str:
    rows, references = [], []
    for task in TASKS:
        learners = dict.fromkeys(runs[0].learner for runs in groups(task, learned=True))
        for place, learner in enumerate(learners):
            own = {key[2]: runs for key, runs in RUNS.items() if key[:2] == (task, learner)}
            cells = [with_interval(own.pop(budget, [])) for budget in BUDGETS]
            longer = [f"{with_interval(runs)} ({steps(budget)})" for budget, runs in own.items()]
            cells[-1] = "; ".join(filter(None, [cells[-1], *longer]))
            is_entry = RUNS[task, learner, BUDGETS[0]][0].kind == "entry"
            name = learner if is_entry else f"{learner} (reference)"
            rows.append(["" if place else f"`{task}`", name, *cells])
        others = [
            f"{r.learner} {percent(task, r.score)}" for (r,) in groups(task, learned=False)[1:]
        ]
        references += [f"`{task}` {', '.join(others)}"] if others else []
    others_line = f"The weaker references are: {'; '.join(references)}."
    return f"{table(['task', 'learner', *map(steps, BUDGETS)], rows)}\n\n{others_line}"


def differ(one: Sequence[Baseline], other: Sequence[Baseline]) -> bool:
    """By more than the 95% error of their gap."""
    first, second = mean(one), mean(other)
    errors = first.interval[1] - first.score, second.interval[1] - second.score
    return abs(first.score - second.score) > math.hypot(*errors)


def gaps(task: str) -> str:
    """Which memories beat which, at 1e7 steps."""
    found = {
        f"`{runs[0].learner.partition('-')[2] or 'lstm'}`": runs
        for runs in groups(task, learned=True)
        if runs[0].budget == 10**7
    }
    beaten_by = defaultdict(list)
    for better, worse in combinations(found, 2):
        if differ(found[better], found[worse]):
            beaten_by[worse].append(better)
    said = (f"{worse} is behind {', '.join(better)}" for worse, better in beaten_by.items())
    return "; ".join(said) or "no two differ"


def cells() -> str:
    tasks = "memory-short", "memory", "memory-long"
    return "\n".join(f"- On `{task}`, {gaps(task)}." for task in tasks)


def quick() -> str:
    usual = [RUNS[task, "recurrent" if TASKS[task].is_share else "ppo", 10**7] for task in QUICK]
    minutes = sum(run.seconds for runs in usual for run in runs) / 60
    return f"With `ppo` and `recurrent`, the twelve trained in {minutes:.0f} minutes of one core."


def cost() -> str:
    hours = sum(run.seconds for runs in RUNS.values() for run in runs) / 3600
    return f"The rows' `seconds` add up to {hours:.0f} hours of training. Scoring is extra."


def readme() -> str:
    rows = []
    for task, sees, reward in README:
        runs = best_entry(task)
        minutes = fmean(run.seconds for run in runs) / 60
        agent = f"{runs[0].learner}, {steps(runs[0].budget)} steps, {minutes:.0f} min"
        seeds = ", ".join(percent(task, run.score) for run in runs)
        rows.append(
            [
                f"`{task}`",
                agent,
                sees,
                reward,
                f"{TASKS[task].measure} {seeds}",
                best_reference(task),
            ]
        )
    return table(["task", "agent", "it sees", "reward", "seeds 0, 1 and 2, %", "baseline, %"], rows)


PARTS: dict[str, Callable[[], str]] = {
    part.__name__: part for part in (headline, results, cells, quick, cost, readme)
}
PAGES = ROOT / "docs" / "benchmark.md", ROOT / "README.md"


def filled(text: str) -> str:
    return fill_marked(text, lambda name: PARTS[name]())


def draw_curves(path: Path) -> None:
    from bj_gym.report.plots.canvas import Picture

    figure = Picture((11, 9))
    for axes, task in zip(figure.subplots(3, 3).flat, TASKS, strict=True):
        draw_baselines(axes, task)
        axes.legend(edgecolor="none", fontsize="small")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
    draw_curves(ROOT / "docs" / "curves.png")
