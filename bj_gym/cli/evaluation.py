"""`simulate`, `evaluate` and `compare`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.values import as_seed
from bj_gym._system.extras import require
from bj_gym._system.progress import note
from bj_gym.cli.options import (
    POLICY_HELP,
    Bankroll,
    Bets,
    Env,
    Json,
    Kelly,
    Others,
    PictureFile,
    Precision,
    ResultFile,
    Rounds,
    RulesOption,
    Seed,
    SetOption,
    Shoes,
    Threads,
    WholeShoe,
    counting_options,
    matching_files,
    option,
    terms_of,
)
from bj_gym.cli.output import (
    PICTURE_SUFFIXES,
    counting_rounds,
    deliver,
    picture_makers,
    prints_aside,
    save,
    show,
)
from bj_gym.counting import NO_COUNTING, Counting, are_tags

if TYPE_CHECKING:
    from bj_gym.evaluation.comparison import Comparison, Contender

Report = Annotated[
    list[Path] | None,
    option(
        "--out",
        metavar="FILE",
        help="Write a report (.html, .json), or its pictures (.svg, .pdf, .png); may be repeated.",
    ),
]


@counting_options
def simulate(
    policy: Annotated[str, option("--policy", metavar="POLICY", help=POLICY_HELP)] = "basic",
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    rounds: Rounds = "1e7",
    seed: Seed = "0",
    threads: Threads = None,
    bets: Bets = None,
    kelly: Kelly = False,
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: ResultFile = None,
    as_json: Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Play a policy through whole shoes, and show what it wins."""
    from bj_gym.evaluation.simulation import Trial, play_rounds
    from bj_gym.loading.binding import bind
    from bj_gym.report.text import simulation_text

    trial = Trial.read(rounds, seed, bankroll, threads)
    check_outputs(out or (), (".json",), [rules, policy, env, counting])
    if kelly and not bets:
        raise InputError(
            "--kelly needs a counting system and its bets, as in --policy hi-lo --bets 1,2,4,8"
        )
    terms = terms_of(rules, changes, env, bets=bets, counting=counting, other_players=other_players)
    with prints_aside(), counting_rounds(trial.rounds) as progress:
        player = bind(policy, replace(terms, kelly=bankroll if kelly else None))
        result = play_rounds(player, trial, progress)
    deliver(result, simulation_text(result), out, as_json)


def evaluate(
    runs: Annotated[
        list[str], typer.Argument(help="Run folders, or any other policies.", show_default=False)
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    rounds: Rounds = "5e5",
    seed: Seed = "0",
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    out: Report = None,
    as_json: Json = False,
) -> None:
    """Put trained agents beside basic strategy."""
    from bj_gym.evaluation.comparison import Contender, run_comparison
    from bj_gym.evaluation.simulation import Trial
    from bj_gym.loading.binding import bind_together
    from bj_gym.loading.terms import Terms
    from bj_gym.report.figures import count_rows
    from bj_gym.report.tables import table
    from bj_gym.report.text import grade_text

    runs = matching_files(runs)
    _check_reports(out, [rules, runs, env])
    trial = Trial.read(rounds, seed, bankroll)
    # A run folder may have the name of a built-in policy.
    sources = [f"./{run}" if Path(".", run).is_dir() and "/" not in run else run for run in runs]
    with prints_aside():
        players = bind_together(sources, terms_of(rules, changes, env, other_players=other_players))
        names = [player.name for player in players]
        baselines = ["basic", "hi-lo"] if any(each.config.bets for each in players) else ["basic"]
        contenders = [Contender(None, [each]) for each in baselines] + [
            Contender(run if names.count(player.name) > 1 else None, [player])
            for run, player in zip(runs, players, strict=True)
        ]
        terms = Terms(players[0].rules, other_players=players[0].config.other_players)
        with counting_rounds(trial.rounds * len(contenders)) as progress:
            result = run_comparison(contenders, terms, trial, progress=progress)
    publish([result], out, as_json)
    for agent in result.entries[len(baselines) :]:
        if agent.training and not agent.training["finished"]:
            note(f"{agent.name} is unfinished; this is its last checkpoint")
    agent = result.entries[-1]
    if len(runs) == 1 and not as_json:
        if agent.grade:
            show("", grade_text(agent.grade))
        if len(agent.bets) > 1:
            show("", table(count_rows(agent.simulation)))


@counting_options
def compare(
    policies: Annotated[
        list[str],
        typer.Argument(
            help=f"Each is paired with the first: {POLICY_HELP} "
            "NAME=A,B,C is one algorithm's seeds.",
            show_default=False,
        ),
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    rounds: Rounds = "5e5",
    seed: Seed = "0",
    bets: Bets = None,
    bankroll: Bankroll = "1000",
    other_players: Others = "0",
    whole_shoe: WholeShoe = False,
    precision: Precision = None,
    shoes: Shoes = None,
    out: Report = None,
    as_json: Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Grade and simulate several policies, side by side."""
    from bj_gym.evaluation.comparison import WholeShoes, run_comparison
    from bj_gym.evaluation.simulation import Trial
    from bj_gym.evaluation.whole_shoe import Effort

    policies = [p for text in policies for p in ([text] if "=" in text else matching_files([text]))]
    _check_reports(out, [rules, policies, env, counting])
    trial, contenders = Trial.read(rounds, seed, bankroll), list(map(_contender, policies))
    terms = terms_of(rules, changes, env, menu=bets, counting=counting, other_players=other_players)
    terms = replace(terms, env_kwargs=None, assumed=terms.env_kwargs)
    in_all = trial.rounds * sum(len(each.sources) for each in contenders)
    with prints_aside(), counting_rounds(in_all) as progress:
        whole = None
        if whole_shoe or precision or shoes:
            whole = WholeShoes(
                Effort(precision, shoes), lambda done, _: progress(0, f"solving shoes: {done:.0%}")
            )
        result = run_comparison(contenders, terms, trial, whole, progress)
    publish([result], out, as_json)


def _contender(text: str) -> "Contender":
    from bj_gym.evaluation.comparison import Contender

    name, _, seeds = text.partition("=")
    if name and seeds and not Path(text).exists() and not are_tags(text):
        return Contender(name, matching_files(seeds.split(",")), is_seeds=True)
    return Contender(None, [text])


def _check_reports(out: list[Path] | None, inputs: list[object]) -> None:
    check_outputs(out or (), (".html", ".json", *PICTURE_SUFFIXES), inputs)
    if any(path.suffix.lower() != ".json" for path in out or ()):
        require("train", "matplotlib")


def publish(
    results: "list[Comparison]", out: list[Path] | None, as_json: bool, whole: Any = None
) -> None:
    """Print comparisons and write their reports. The JSON is `whole`, or else the one result."""
    from rich.console import Group

    from bj_gym.report.page import report_html
    from bj_gym.report.pictures import comparison_pictures
    from bj_gym.report.text import comparison_text

    text, page = Group(*map(comparison_text, results)), {".html": lambda: report_html(results)}
    reports = [path for path in out or () if path.suffix.lower() not in PICTURE_SUFFIXES]
    for path in set(out or ()) - set(reports):
        for name, figure in comparison_pictures(results[0]).items():
            save([path.with_stem(f"{path.stem}-{name}")], picture_makers(lambda _, f=figure: f))  # type: ignore[misc]
    deliver(results[0] if whole is None else whole, text, reports, as_json, page)


def weights(
    policy: Annotated[
        str, typer.Argument(help="An agent with a worth for a round.", show_default=False)
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    shoes: Annotated[
        str, option("--shoes", metavar="N", help="Shoes to change a card in.")
    ] = "512",
    seed: Seed = "0",
    out: PictureFile = None,
    as_json: Json = False,
) -> None:
    """Show what a counting agent has learned: the weight that it gives to each card."""
    from bj_gym.evaluation.card_weights import weigh_cards
    from bj_gym.loading.binding import bind
    from bj_gym.report.pictures import counting_picture
    from bj_gym.report.text import weights_text

    check_outputs(out or (), (".json", *PICTURE_SUFFIXES), [rules, policy, env])
    with prints_aside():
        player = bind(policy, terms_of(rules, changes, env))
        found = weigh_cards(player, shoes, seed)
    makers = picture_makers(lambda _: counting_picture(player, found, as_seed(seed)))
    deliver(found, weights_text(found), out, as_json, makers)
