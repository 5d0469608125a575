"""`simulate`, `evaluate` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.extras import require
from bj_gym._inputs.files import check_outputs
from bj_gym.cli.options import (
    Bankroll,
    Bets,
    Json,
    Kelly,
    Others,
    Rounds,
    RulesOption,
    Seed,
    SetOption,
    chosen_rules,
    load_agent,
    option,
    policy_from,
)
from bj_gym.cli.output import counting_rounds, note, save, show
from bj_gym.rules import rules_name

if TYPE_CHECKING:
    from bj_gym.evaluation.comparison import Comparison

Report = Annotated[
    list[Path] | None,
    option("--out", metavar="FILE", help="Write a report, as .html or .json; may be repeated."),
]


def simulate(
    policy: Annotated[
        str,
        option(
            "--policy",
            metavar="NAME|RUN",
            help="basic, composition, mimic, never-bust, random, "
            "a counting system such as hi-lo, ten tags, or a run folder.",
        ),
    ] = "basic",
    rules: RulesOption = None,
    changes: SetOption = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    threads: Annotated[
        str | None, option("--threads", metavar="N", help="All cores if not given.")
    ] = None,
    bets: Bets = None,
    kelly: Kelly = False,
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: Annotated[
        Path | None, option("--out", metavar="FILE", help="Write the result as .json.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Play a policy through whole shoes, and show what it wins."""
    from bj_gym.counting import SYSTEMS
    from bj_gym.evaluation import simulation
    from bj_gym.evaluation.loading import built_in_name, common_rules, open_policy
    from bj_gym.report.figures import to_json
    from bj_gym.report.text import simulation_text
    from bj_gym.strategy.indices import count_strategy

    total, files = simulation.read_rounds(rounds), [out] if out else []
    check_outputs(files, (".json",), [rules])
    is_tags = not any(map(str.isalpha, policy)) and not Path(policy).exists()
    player = policy if is_tags else policy_from(policy)
    chosen = chosen_rules(rules, changes, common_rules([] if is_tags else [open_policy(player)]))
    counts = is_tags or built_in_name(policy) in SYSTEMS
    if kelly and not (counts and bets):
        raise InputError(
            "--kelly needs a counting system and its bets, as in --policy hi-lo --bets 1,2,4,8"
        )
    text: dict[str, Any] = {
        "seed": seed,
        "threads": threads,
        "bets": bets,
        "bankroll": bankroll,
        "other_players": other_players,
    }
    if is_tags or kelly:
        player = count_strategy(
            chosen, policy, bets=bets, kelly=text["bankroll"] if kelly else None
        )
    with counting_rounds(total) as progress:
        result = simulation.simulate(player, chosen, total, progress=progress, **text)
    save(files, {".json": lambda: to_json(result) + "\n"})
    if as_json:
        print(to_json(result))
    else:
        show(simulation_text(getattr(player, "name", policy), rules_name(chosen), result))


def evaluate(
    run: Annotated[str, typer.Argument(help="A run folder.", show_default=False)],
    rules: RulesOption = None,
    changes: SetOption = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: Report = None,
    as_json: Json = False,
) -> None:
    """Put a trained agent beside basic strategy."""
    agent = load_agent(run)
    if not agent.training["finished"]:
        note(f"{run} is unfinished; this is its last checkpoint")
    policies = ["basic", *["hi-lo"] * ("bets" in agent.env_kwargs), agent]
    result = _compare(
        policies,
        rules,
        changes,
        out,
        rounds=rounds,
        seed=seed,
        bankroll=bankroll,
        other_players=other_players,
    )
    publish([result], out, as_json)
    if not as_json:
        from bj_gym.report.text import agent_text

        show("", agent_text(result.entries[-1]))


def compare(
    policies: Annotated[
        list[str],
        typer.Argument(
            help="Run folders and built-in policies. Each is paired with the first.",
            show_default=False,
        ),
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    bets: Bets = None,
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: Report = None,
    as_json: Json = False,
) -> None:
    """Grade and simulate several policies, side by side."""
    loaded = [policy_from(text) for text in policies]
    names = [getattr(policy, "name", None) for policy in loaded]
    for policy, name, text in zip(loaded, names, policies, strict=True):
        if name and names.count(name) > 1:
            policy.name = text
    result = _compare(
        loaded,
        rules,
        changes,
        out,
        rounds=rounds,
        seed=seed,
        bets=bets,
        bankroll=bankroll,
        other_players=other_players,
    )
    publish([result], out, as_json)


def _compare(
    policies: list[Any],
    rules: str | None,
    changes: list[str] | None,
    out: list[Path] | None,
    **text: Any,
) -> "Comparison":
    from bj_gym.evaluation import comparison
    from bj_gym.evaluation.loading import common_rules, open_policy
    from bj_gym.evaluation.simulation import read_rounds

    check_outputs(out or (), (".html", ".json"), [rules])
    if any(path.suffix.lower() == ".html" for path in out or ()):
        require("train", "matplotlib")
    chosen = chosen_rules(
        rules, changes, "stardust" if rules else common_rules(map(open_policy, policies))
    )
    with counting_rounds(read_rounds(text["rounds"]) * len(policies)) as progress:
        return comparison.compare(policies, chosen, progress=progress, **text)


def publish(
    results: "list[Comparison]", out: list[Path] | None, as_json: bool, whole: Any = None
) -> None:
    """Print comparisons and write their reports. The JSON is `whole`, or else the one result."""
    from bj_gym.report.figures import to_json
    from bj_gym.report.page import report_html
    from bj_gym.report.text import comparison_text

    as_text = to_json(results[0] if whole is None else whole)
    save(out or (), {".html": lambda: report_html(results), ".json": lambda: as_text + "\n"})
    if as_json:
        print(as_text)
    else:
        show(*map(comparison_text, results))
