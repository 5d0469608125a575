"""Distributions and sessions, for the terminal."""

from rich.console import Group
from rich.text import Text

from bj_gym._system.console import printable
from bj_gym._system.tables import heading, table
from bj_gym._system.words import counted
from bj_gym.evaluation.exact.distribution import Distribution
from bj_gym.evaluation.figure_text import percent, with_interval
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.sessions import SessionGrade
from bj_gym.game.rule_loading import rules_name

_VALUES = {"goal": "Probability of the goal", "log": "Mean log growth", "linear": "Mean profit"}


def distribution_text(result: Distribution) -> Group:
    rows = [["return", "probability"]]
    for outcome, prob, error in zip(result.returns, result.probs, result.stderr, strict=True):
        text = f"{prob:.5%}" if result.exact else with_interval(prob, error, 4).lstrip("+")
        rows.append([f"{outcome:+g}", text])
    mean = (
        percent(result.mean, 5) if result.exact else with_interval(result.mean, result.mean_stderr)
    )
    return Group(
        heading(f"{result.policy}: {result.start}"),
        Text(printable(result.conditions), "dim"),
        Text(f"Mean {mean}, variance {result.variance:.3f}, CVaR at 5% {result.cvar(0.05):.3f}"),
        Text("Exact.\n" if result.exact else f"Not exact: {result.note}.\n", "dim"),
        table(rows),
    )


def session_text(result: SessionGrade) -> Group:
    session, is_probability = result.session, result.session.get("utility") == "goal"

    def figure(value: float, stderr: float = 0) -> str:
        if stderr:
            return (
                with_interval(value, stderr, 2)
                if is_probability
                else f"{value:.4f} +/- {Z95 * stderr:.4f}"
            )
        return f"{value:.4%}" if is_probability else f"{value:.6f}"

    rows = [["player", _VALUES[session.get("utility", "linear")].lower()]]
    rows.append([result.label, figure(result.value, result.stderr).lstrip("+")])
    if result.with_best_bets is not None:
        rows.append(["its plays, with the best bets", figure(result.with_best_bets)])
    if result.best is not None:
        rows.append(["the best bets and plays", figure(result.best)])
    goal = f" to {session['goal']:g}" if "goal" in session else ""
    return Group(
        heading(f"From {session['bankroll']:g}{goal}, in {counted(session['rounds'], 'round')}"),
        Text("; ".join(filter(None, (rules_name(result.rules), result.unread))), "dim"),
        table(rows),
        Text("Exact." if result.exact else f"Not exact: {result.note}.", "dim"),
    )
