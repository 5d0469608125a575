"""`grade`, `ceiling`, `score` and `record`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.values import as_float, as_int, as_seed
from bj_gym._system.signals import INTERRUPTED
from bj_gym._system.threads import read_threads
from bj_gym.cli.options import (
    POLICY_HELP,
    Bets,
    Env,
    Json,
    Others,
    Precision,
    ResultFile,
    RulesOption,
    Seed,
    SetOption,
    Threads,
    WholeShoe,
    chosen_rules,
    counting_options,
    option,
    terms_of,
)
from bj_gym.cli.output import (
    PICTURE_SUFFIXES,
    counting_rounds,
    deliver,
    falling_error,
    picture_makers,
    prints_aside,
)
from bj_gym.counting import NO_COUNTING, Counting

if TYPE_CHECKING:
    from bj_gym.loading.terms import Terms


@counting_options
def grade(
    policies: Annotated[
        list[str],
        typer.Argument(
            help=f"{POLICY_HELP} Several are graded apart, as a class.", show_default=False
        ),
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    whole_shoe: WholeShoe = False,
    bets: Bets = None,
    precision: Precision = None,
    other_players: Others = "0",
    seed: Seed = "0",
    threads: Threads = None,
    time_limit: Annotated[
        str | None,
        option("--time-limit", metavar="SECONDS", help="For each file of a class.  [default: 60]"),
    ] = None,
    pass_mark: Annotated[
        str | None,
        option("--pass-mark", metavar="REGRET", help="The most regret that passes, such as 0.5%."),
    ] = None,
    out: Annotated[
        list[Path] | None,
        option(
            "--out",
            metavar="FILE",
            help="Write .json, a picture (.svg, .pdf, .png), or a class's marks (.csv).",
        ),
    ] = None,
    as_json: Json = False,
    counting: Counting = NO_COUNTING,
) -> None:
    """Give a policy's regret and mistakes: exactly for one round, or through whole shoes."""
    from bj_gym.evaluation.grading import grade_round
    from bj_gym.evaluation.whole_shoe import grade_shoes, read_survey
    from bj_gym.loading.binding import bind
    from bj_gym.report.pictures import plot_chart
    from bj_gym.report.text import grade_text, shoe_grade_text

    files = out or []
    is_class = bool(
        policies[1:] or time_limit or pass_mark or any(f.suffix.lower() == ".csv" for f in files)
    )
    suffixes = ".json", *([".csv"] if is_class else PICTURE_SUFFIXES)
    check_outputs(files, suffixes, [rules, policies, env, counting])
    if is_class and whole_shoe:
        raise InputError("a class is graded on one round; for --whole-shoe, use compare")
    if not whole_shoe and (precision or bets or other_players != "0"):
        raise InputError("--bets, --precision and --other-players need --whole-shoe")
    terms = terms_of(rules, changes, env, menu=bets, counting=counting, other_players=other_players)
    if is_class:
        _mark(policies, terms, time_limit, pass_mark, threads, files, as_json)
        return
    with prints_aside():
        player = bind(policies[0], terms)
    if not whole_shoe:
        with prints_aside():
            result = grade_round(player)
        deliver(
            result, grade_text(result), out, as_json, picture_makers(lambda _: plot_chart(result))
        )
        return
    with prints_aside(), falling_error() as progress:
        found = grade_shoes(player, read_survey(player, bets, seed, precision, threads), progress)
    deliver(
        found,
        shoe_grade_text(found),
        out,
        as_json,
        picture_makers(lambda plots: plots.against_ceiling([found])),
    )
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)


def _mark(
    files: list[str],
    terms: "Terms",
    time_limit: str | None,
    pass_mark: str | None,
    threads: str | None,
    out: list[Path],
    as_json: bool,
) -> None:
    from bj_gym.classroom.marking import mark_all
    from bj_gym.loading.binding import chosen_casinos
    from bj_gym.report.charts import as_csv
    from bj_gym.report.tables import table

    seconds = as_float("--time-limit", time_limit or 60, 1, 86_400)
    mark = (
        None
        if pass_mark is None
        else as_float("--pass-mark, a regret such as 0.5%,", pass_mark, 0, 0.99)
    )
    with counting_rounds(len(files), "grading") as progress:
        rows = mark_all(
            files,
            chosen_casinos(terms, [])[0],
            terms.env_kwargs or {},
            seconds,
            mark,
            read_threads(threads),
            progress,
        )
    lines = [["file", "regret", "status", "remark"]]
    for row in rows:
        status = (
            {True: "passed", False: "failed"}.get(row["passed"])
            if row["status"] == "graded"
            else None
        )
        regret = "" if row["regret"] is None else f"{row['regret']:.4%}"
        lines.append([row["file"], regret, status or row["status"], row["remark"]])
    # With the byte-order mark, spreadsheets read names in any script.
    deliver(
        rows, table(lines, numbers=False), out, as_json, {".csv": lambda: "\ufeff" + as_csv(rows)}
    )


def ceiling(
    rules: RulesOption = None,
    changes: SetOption = None,
    bets: Bets = None,
    precision: Precision = None,
    other_players: Others = "0",
    seed: Seed = "0",
    threads: Threads = None,
    out: ResultFile = None,
    as_json: Json = False,
) -> None:
    """Estimate what a player who remembers every card wins."""
    from bj_gym.evaluation import whole_shoe
    from bj_gym.report.text import ceiling_text

    check_outputs(out or (), (".json",), [rules])
    text: dict[str, Any] = {
        "seed": seed,
        "other_players": other_players,
        "precision": precision,
        "threads": threads,
    }
    with falling_error() as progress:
        found = whole_shoe.ceiling(chosen_rules(rules, changes), bets, progress=progress, **text)
    deliver(found, ceiling_text(found), out, as_json)
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)


def score(
    task: Annotated[
        str, typer.Argument(help="play, play-payout, count, memory or casinos.", show_default=False)
    ],
    policy: Annotated[str, typer.Argument(help=POLICY_HELP, show_default=False)],
    out: ResultFile = None,
    as_json: Json = False,
) -> None:
    """Score a policy on a task of the benchmark."""
    from bj_gym.benchmark import tasks
    from bj_gym.report.text import score_text

    check_outputs(out or (), (".json",), [policy])
    with prints_aside(), falling_error() as progress:
        found = tasks.score(task, policy, progress=progress)
    deliver(found, score_text(found), out, as_json)


def record(
    policy: Annotated[str, typer.Argument(help=POLICY_HELP, show_default=False)],
    dataset: Annotated[
        str | None,
        option(
            "--dataset", metavar="ID", help="Its name in Minari; blackjack/POLICY-v0 if not given."
        ),
    ] = None,
    shoes: Annotated[str, option("--shoes", metavar="N", help="Episodes to record.")] = "1000",
    values: Annotated[
        bool, option("--values", help="Add each step's exact action values.")
    ] = False,
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    bets: Bets = None,
    other_players: Others = "0",
    seed: Seed = "0",
) -> None:
    """Record whole shoes of a policy's play as a Minari dataset."""
    from bj_gym.datasets.shoes import record_shoes
    from bj_gym.loading.binding import bind

    count = as_int("--shoes", shoes, 1, 100_000)
    with prints_aside(), counting_rounds(count, "recording") as progress:
        player = bind(policy, terms_of(rules, changes, env, bets=bets, other_players=other_players))
        name = dataset or f"blackjack/{re.sub('[^A-Za-z0-9_-]', '_', player.name)}-v0"
        made = record_shoes(player, name, count, as_seed(seed), values, progress)
    print(
        f"Recorded {made.total_episodes:,} shoes, {made.total_steps:,} steps: "
        f"minari.load_dataset({name!r})"
    )
