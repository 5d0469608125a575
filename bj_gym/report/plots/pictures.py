"""Pictures for print. Each is a matplotlib figure, whose `savefig` writes SVG, PDF or PNG."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._system.extras import require
from bj_gym.evaluation.card_weights import CardWeights, card_weights
from bj_gym.evaluation.comparison import Comparison
from bj_gym.evaluation.comparison_text import simulations
from bj_gym.evaluation.evaluating import references_of
from bj_gym.evaluation.exact.grading import Grade, grade
from bj_gym.evaluation.seeds import check_seeds
from bj_gym.evaluation.shoes.grading import ShoeGrade, grade_shoe
from bj_gym.evaluation.standings import standings
from bj_gym.game.rule_loading import RulesSource, load_rules, rules_name
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.strategy.chart import basic_strategy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_chart(policy: Grade | PolicySource, rules: RulesSource | None = None) -> "Figure":
    """Draw a policy's chart, with each cell shaded by what its mistakes cost.

    Arguments:
        policy: a policy without recurrent state, or its `Grade`.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own
            rules are used, or stardust if it has none.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")
    from bj_gym.report.plots.chart import chart

    if isinstance(policy, Grade) and rules is not None and load_rules(rules) != policy.rules:
        raise InputError("that grade is for other rules; give the policy itself, or no rules")
    result = policy if isinstance(policy, Grade) else grade(policy, rules)
    shades = {place: cell.shade for place, cell in result.chart.by_position().items()}
    title = (
        f"{result.label} on {rules_name(result.rules)}: {result.regret_label} {result.regret:.4%}"
    )
    return chart(title, result.chart.codes("*"), shades)


def plot_regret(runs: Mapping[str, Any], rules: RulesSource = "stardust") -> "Figure":
    """Draw regret curves: one per seed, and their geometric mean with its 95% interval.

    Arguments:
        runs: for each name, a `RegretCallback`, a loaded run or a history of (steps, regret); or a
            list of these, one for each seed.
        rules: the rules for which basic strategy's regret is drawn as a reference line.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")
    from bj_gym.report.plots import results as plots

    def curve(run: Any) -> "plots.Curve":
        if isinstance(getattr(run, "training", None), dict):
            return plots.curve_of(run.training)
        return list(getattr(run, "history", run))

    def is_single_run(given: Any) -> bool:
        return not isinstance(given, Sequence) or bool(
            given and isinstance(given[0], Sequence) and np.ndim(given[0]) == 1
        )

    if not isinstance(runs, Mapping):
        raise InputError('plot_regret needs a name for each run, as in {"ppo": run}')
    groups = {}
    for name, given in runs.items():
        seeds = [given] if is_single_run(given) else given
        if seeds[1:] and all(hasattr(run, "policy_source") for run in seeds):
            check_seeds([run.policy_source for run in seeds])
        groups[name] = list(map(curve, seeds))
    basic = grade("basic", rules)
    return plots.regret_curves(groups, basic.regret, basic.regret_label)


def plot_learning_curves(result: Comparison) -> "Figure":
    """Draw each run's lead over basic strategy during training, with lines for the references.

    Runs that have no leads, because they bet or were made by an earlier version, are drawn by their
    regret if no other run has any.

    Arguments:
        result: the result of `evaluate` or `compare`, for one or more run folders.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    require("train", "matplotlib")
    if not isinstance(result, Comparison):
        raise InputError(f"give the result of evaluate or compare, not {short_repr(result)}")
    for figure in _curve_pictures(result).values():
        return figure
    raise InputError("none of these policies is a run folder with a learning curve")


def _curve_pictures(comparison: Comparison) -> dict[str, "Figure"]:
    from bj_gym.report.plots import results as plots
    from bj_gym.report.plots.leads import lead_curves

    def runs_with(curve: str) -> dict[str, list[dict[str, Any]]]:
        trained = [(e.label(), e.training) for e in comparison.entries if e.training]
        return plots.runs_by_settings([(name, run) for name, run in trained if run[curve]])

    pictures = {}
    if groups := runs_with("lead_curve"):
        # A curve was measured at its run's own table, where other references would apply.
        is_here = all(_trained_at(runs[0]["settings"], comparison) for runs in groups.values())
        flat = [each for each in references_of(comparison) if each.bets == (1,) and is_here]
        pictures["curves"] = lead_curves(
            {name: [run["lead_curve"] for run in runs] for name, runs in groups.items()},
            {each.label: each.over_basic.ev for each in flat if comparison.basic_bet == 1},
        )
    if groups := runs_with("curve"):
        pictures["regret"] = plots.regret_curves(
            {name: list(map(plots.curve_of, runs)) for name, runs in groups.items()},
            comparison.optimal_ev - basic_strategy(comparison.rules).ev,
            comparison.table.regret_label,
        )
    return pictures


def _trained_at(settings: Mapping[str, Any], comparison: Comparison) -> bool:
    table = asdict(comparison.rules), comparison.shuffle, comparison.other_players
    return table == (
        settings["rules"],
        settings.get("shuffle", "cut-card"),
        settings["other_players"],
    )


def comparison_pictures(comparison: Comparison) -> dict[str, "Figure"]:
    """The report's figures, by name. A figure is left out if no policy has data for it."""
    from bj_gym.report.plots import results as plots
    from bj_gym.report.plots.leads import leads

    entries, references = comparison.entries, references_of(comparison)
    pictures = {"leads": leads(standings(comparison, references))} | _curve_pictures(comparison)
    if grades := [entry.shoe_grade for entry in entries if entry.shoe_grade]:
        pictures["ceiling"] = plots.against_ceiling(grades)
    if fits := {entry.name: entry.value_fit for entry in entries if entry.value_fit}:
        pictures["values"] = plots.learned_values(fits)
    played = simulations(comparison, references)
    bettors = {e.label() for e in entries if e.paths} | {r.label for r in references if r.bets[1:]}
    if bettors:
        pictures["bets"] = plots.bets_by_count([each for each in played if each[0] in bettors])
    for place, entry in enumerate(entries):
        if entry.paths:
            pictures[f"bankroll-{place}"] = plots.bankroll(entry.name, entry.paths)
    return pictures


def plot_card_weights(policy: PolicySource, rules: RulesSource | None = None) -> "Figure":
    """Draw a policy's card weights, their decay over time, and its losses by shoe depth.

    Arguments:
        policy: any policy that `card_weights` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own
            rules are used, or stardust if it has none.

    Returns:
        A matplotlib figure, whose `savefig` writes SVG, PDF or PNG.
    """
    player = bind(policy, PolicyOptions(rules))
    return counting_picture(player, card_weights(player), seed=0)


def counting_picture(player: BoundPolicy, weights: CardWeights, seed: int) -> "Figure":
    require("train", "matplotlib")
    from bj_gym.report.plots import results as plots

    return plots.card_weight_panels(weights, grade_shoe(player, seed=seed, shoes=4096))


def ceiling_picture(result: ShoeGrade) -> "Figure":
    from bj_gym.report.plots import results as plots

    return plots.against_ceiling([result])
