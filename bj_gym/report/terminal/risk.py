"""Distributions and sessions, for the terminal."""

from rich.console import Group
from rich.text import Text

from bj_gym._system.console import counted, printable
from bj_gym.evaluation.exact.distribution import Distribution
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.sessions import SessionGrade
from bj_gym.report.rows import percent, with_interval
from bj_gym.report.terminal.tables import heading, table
from bj_gym.rules import rules_name

_VALUES = {"goal": "Chance of the goal", "log": "Mean log growth", "linear": "Mean profit"}


def distribution_text(found: Distribution) -> Group:
    rows = [["return", "chance"]]
    for result, prob, error in zip(found.returns, found.probs, found.stderr, strict=True):
        text = f"{prob:.5%}" if found.exact else with_interval(prob, error, 4).lstrip("+")
        rows.append([f"{result:+g}", text])
    mean = percent(found.mean, 5) if found.exact else with_interval(found.mean, found.mean_stderr)
    return Group(
        heading(f"{found.policy}: {found.start}"),
        Text(printable(found.conditions), "dim"),
        Text(f"Mean {mean}, variance {found.variance:.3f}, CVaR at 5% {found.cvar(0.05):.3f}"),
        Text("Exact.\n" if found.exact else f"Not exact: {found.note}.\n", "dim"),
        table(rows),
    )


def session_text(found: SessionGrade) -> Group:
    session, is_chance = found.session, found.session.get("utility") == "goal"

    def figure(value: float, stderr: float = 0) -> str:
        if stderr:
            return (
                with_interval(value, stderr, 2)
                if is_chance
                else f"{value:.4f} +/- {Z95 * stderr:.4f}"
            )
        return f"{value:.4%}" if is_chance else f"{value:.6f}"

    rows = [["player", _VALUES[session.get("utility", "linear")].lower()]]
    rows.append([found.policy, figure(found.value, found.stderr).lstrip("+")])
    if found.with_best_bets is not None:
        rows.append(["its plays, with the best bets", figure(found.with_best_bets)])
    if found.best is not None:
        rows.append(["the best bets and plays", figure(found.best)])
    goal = f" to {session['goal']:g}" if "goal" in session else ""
    return Group(
        heading(f"From {session['bankroll']:g}{goal}, in {counted(session['rounds'], 'round')}"),
        Text("; ".join(filter(None, (rules_name(found.rules), found.unread))), "dim"),
        table(rows),
        Text("Exact." if found.exact else f"Not exact: {found.note}.", "dim"),
    )
