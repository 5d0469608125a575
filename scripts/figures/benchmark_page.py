"""Writes the benchmark page's tables and curves, and the README's results, from the baselines."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

import bj_gym
from bj_gym._system.words import in_a_list
from bj_gym.benchmark.baselines import Baseline
from bj_gym.benchmark.seeds import Mean, mean_of_seeds
from bj_gym.game.tasks import GIVEN_UP, LEAD, REGRET, SHARE, TASKS
from bj_gym.report.plots.scores import draw_baselines, label_axes
from markdown_table import fill_marked, table

ROOT = Path(__file__).resolve().parents[2]
BUDGETS = 10**6, 10**7, 10**8
QUICK_TASKS = "play-payout", "goal", "memory-short", "memory"
SCORE_NAMES = {REGRET: REGRET, LEAD: LEAD, SHARE: SHARE, GIVEN_UP: "goal regret"}

# The README's reader has not seen the benchmark page, so its table spells these out.
README_SCORE_NAMES = SCORE_NAMES | {GIVEN_UP: "the optimal chance of the goal, minus the agent's"}
README_STRATEGY_NAMES = {
    "basic": "basic strategy",
    "basic-best-bets": "basic strategy with optimal bets",
    "hi-opt-2-aces": "Hi-Opt II with a side count of aces",
    "omega-2-aces": "Omega II with a side count of aces",
}
HAND_AND_COUNT, HAND_AND_CARDS = "its hand and a card count", "its hand and each card dealt"
README_ROWS = [  # task, observation, reward
    ("play", HAND_AND_COUNT, "expected"),
    ("play-payout", HAND_AND_COUNT, "payout"),
    ("memory-payout", HAND_AND_CARDS, "payout"),
    ("memory", HAND_AND_CARDS, "expected"),
    ("goal", "its hand, its money and the rounds left", "1 for reaching the goal"),
]

RUNS: dict[tuple[str, str, int], list[Baseline]] = defaultdict(list)
"""The baselines by task, learner and budget. A fixed strategy has a budget of 0."""
for baseline in bj_gym.baselines():
    RUNS[baseline.task, baseline.learner, baseline.budget].append(baseline)


def mean(runs: Sequence[Baseline]) -> Mean:
    return mean_of_seeds([(run.score, run.stderr) for run in runs])


def half_width(runs: Sequence[Baseline]) -> float:
    """Half the width of the 95% interval of the runs' mean score."""
    summary = mean(runs)
    return summary.interval[1] - summary.score


def percent(task: str, fraction: float) -> str:
    return f"{100 * fraction:z.{TASKS[task].digits}f}"


def with_range(runs: Sequence[Baseline]) -> str:
    """The mean score, and the range of the seeds' scores."""
    if not runs:
        return ""
    task, scores = runs[0].task, [run.score for run in runs]
    ends = " to ".join(percent(task, end(scores)) for end in (min, max))
    return f"{percent(task, fmean(scores))} ({ends})"


def format_steps(budget: int) -> str:
    return f"{budget:.2g}".replace("e+0", "e")


def score_name(task: str, names: dict[str, str] = SCORE_NAMES) -> str:
    better = "higher" if TASKS[task].higher_is_better else "lower"
    return f"{names[TASKS[task].measure]} ({better} is better)"


def ranked_groups(task: str, *, learned: bool) -> list[list[Baseline]]:
    """The task's runs, grouped by learner and budget, with the best mean score first."""
    groups = [
        runs for key, runs in RUNS.items() if key[0] == task and bool(key[2]) == learned and runs
    ]
    return sorted(groups, key=lambda runs: mean(runs).score, reverse=TASKS[task].higher_is_better)


def best_entry(task: str, budget: int | None = None) -> list[Baseline]:
    """The runs of the best entry at this budget, or at any budget if it is None."""
    entries = (runs for runs in ranked_groups(task, learned=True) if runs[0].kind == "entry")
    return next(runs for runs in entries if budget in (None, runs[0].budget))


def fixed_strategies(task: str) -> list[Baseline]:
    """The results of the policies that are computed rather than learned, best first."""
    return [strategy for (strategy,) in ranked_groups(task, learned=False)]


def best_strategies(task: str) -> list[Baseline]:
    """The best fixed strategy, after perfect play if that is published."""
    ranked = fixed_strategies(task)
    return ranked[: 1 + (ranked[0].learner == "perfect")]


def labelled_score(strategy: Baseline) -> str:
    return f"`{strategy.learner}` {percent(strategy.task, strategy.score)}"


def headline() -> str:
    """The table of each task's best learner at the largest common budget."""
    budget, rows = BUDGETS[-1], []
    for task in TASKS:
        runs = best_entry(task, budget)
        learner = f"`{runs[0].learner}` {with_range(runs)}"
        strategy = ", ".join(map(labelled_score, best_strategies(task)))
        rows.append([f"`{task}`", score_name(task), learner, strategy])
    learner_title = f"best learner at {format_steps(budget)} steps, %"
    return table(["task", "score", learner_title, "best fixed strategy, %"], rows)


def results() -> str:
    """The table of every learner at every budget."""
    rows = []
    for task in TASKS:
        learners = dict.fromkeys(runs[0].learner for runs in ranked_groups(task, learned=True))
        for rank, learner in enumerate(learners):
            by_budget = {key[2]: runs for key, runs in RUNS.items() if key[:2] == (task, learner)}
            scores = [with_range(by_budget.pop(budget, [])) for budget in BUDGETS]
            longer_runs = [
                f"{with_range(runs)} at {format_steps(budget)} steps"
                for budget, runs in by_budget.items()
            ]
            scores[-1] = "; ".join(filter(None, [scores[-1], *longer_runs]))
            is_entry = RUNS[task, learner, BUDGETS[0]][0].kind == "entry"
            name = f"`{learner}`" if is_entry else f"`{learner}` (reference)"
            task_title = f"`{task}`: {SCORE_NAMES[TASKS[task].measure]}"
            rows.append(["" if rank else task_title, name, *scores])
    budget_titles = (f"{format_steps(budget)} steps" for budget in BUDGETS)
    return table(["task and score, %", "learner", *budget_titles], rows)


def strategies() -> str:
    """The table of the fixed strategies that the headline table leaves out."""
    rows = [
        [f"`{task}`", SCORE_NAMES[TASKS[task].measure], ", ".join(map(labelled_score, weaker))]
        for task in TASKS
        if (weaker := fixed_strategies(task)[len(best_strategies(task)) :])
    ]
    return table(["task", "score", "weaker fixed strategies, %"], rows)


def differ(first: Sequence[Baseline], second: Sequence[Baseline]) -> bool:
    """Whether two mean scores differ by more than the 95% error of their difference."""
    gap = abs(mean(first).score - mean(second).score)
    return gap > math.hypot(half_width(first), half_width(second))


def significant_gaps(task: str) -> str:
    """Describe which recurrent cells score significantly below which, at 1e7 steps."""
    runs_by_cell = {
        f"`{runs[0].learner.partition('-')[2] or 'lstm'}`": runs
        for runs in ranked_groups(task, learned=True)
        if runs[0].budget == 10**7
    }
    beaten_by = defaultdict(list)
    for better, worse in combinations(runs_by_cell, 2):
        if differ(runs_by_cell[better], runs_by_cell[worse]):
            beaten_by[worse].append(better)
    clauses = (f"{worse} scores below {in_a_list(better)}" for worse, better in beaten_by.items())
    return "; ".join(clauses) or "no two cells differ"


def cells() -> str:
    tasks = "memory-short", "memory", "memory-long"
    return "\n".join(f"- On `{task}`, {significant_gaps(task)}." for task in tasks)


def quick() -> str:
    runs = [
        run
        for task in QUICK_TASKS
        for run in RUNS[task, "recurrent" if TASKS[task].is_share else "ppo", 10**7]
    ]
    minutes = sum(run.seconds for run in runs) / 60
    return (
        f"Training all {len(runs)} runs takes about {minutes:.0f} minutes on one core, "
        "with `recurrent` on the memory tasks and `ppo` on the others."
    )


def cost() -> str:
    hours = sum(run.seconds for runs in RUNS.values() for run in runs) / 3600
    return f"Training every baseline takes about {hours:.0f} hours on one core. Scoring is extra."


def readme() -> str:
    rows = []
    for task, observation, reward in README_ROWS:
        runs, strategy = best_entry(task), fixed_strategies(task)[0]
        minutes = fmean(run.seconds for run in runs) / 60
        rows.append(
            [
                f"`{task}`",
                observation,
                reward,
                score_name(task, README_SCORE_NAMES),
                f"`{runs[0].learner}`, {format_steps(runs[0].budget)} steps, {minutes:.0f} min",
                ", ".join(percent(task, run.score) for run in runs),
                f"{README_STRATEGY_NAMES[strategy.learner]}: {percent(task, strategy.score)}",
            ]
        )
    titles = ["task", "the agent observes", "reward", "score", "learner and training"]
    return table([*titles, "seeds 0, 1 and 2, %", "for comparison, %"], rows)


PARTS: dict[str, Callable[[], str]] = {
    part.__name__: part for part in (headline, results, strategies, cells, quick, cost, readme)
}
"""The function that writes each marked part of a page, by the name in its marker."""
PAGES = ROOT / "docs" / "benchmark.md", ROOT / "README.md"


def filled(text: str) -> str:
    return fill_marked(text, lambda name: PARTS[name]())


def draw_curves(path: Path) -> None:
    from bj_gym.report.plots.canvas import Picture

    figure = Picture((11, 12))
    for place, task in enumerate(TASKS, 1):
        draw_baselines(axes := figure.add_subplot(math.ceil(len(TASKS) / 3), 3, place), task)
        label_axes(axes, task)
        axes.set_ylabel(f"{SCORE_NAMES[TASKS[task].measure]}, %")
        axes.legend(edgecolor="none", fontsize="small")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8")
    draw_curves(ROOT / "docs" / "curves.png")
