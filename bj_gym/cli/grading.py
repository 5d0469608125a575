"""`grade`, `ceiling`, `score` and `record`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.values import as_float
from bj_gym._system.progress import note
from bj_gym._system.signals import INTERRUPTED
from bj_gym._system.threads import read_threads
from bj_gym.benchmark.tasks import TASKS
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
    Shoes,
    Threads,
    WholeShoe,
    chosen_rules,
    counting_options,
    matching_files,
    option,
    refuse_unused,
    terms_of,
)
from bj_gym.cli.output import (
    PICTURE_SUFFIXES,
    counting_rounds,
    deliver,
    falling_error,
    picture_makers,
    prints_aside,
    save,
    saying_if_stopped,
)
from bj_gym.counting import NO_COUNTING, Counting

if TYPE_CHECKING:
    from bj_gym.classroom.marking import Scheme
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
    shoes: Shoes = None,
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
    from bj_gym.evaluation.grading import Grades, grade_round
    from bj_gym.evaluation.whole_shoe import Effort, grade_shoes, read_survey
    from bj_gym.loading.binding import bind_in_casinos
    from bj_gym.report.pictures import plot_chart
    from bj_gym.report.text import grade_text, grades_text, shoe_grade_text

    files, policies, is_pattern = out or [], matching_files(policies), "*" in policies[0]
    is_class = bool(
        policies[1:] or is_pattern or time_limit or pass_mark or ".csv" in map(_suffix, files)
    )
    suffixes = ".json", *([".csv"] if is_class else PICTURE_SUFFIXES)
    check_outputs(files, suffixes, [rules, policies, env, counting])
    if is_class and whole_shoe:
        raise InputError("a class is graded on one round; for --whole-shoe, use compare")
    if not whole_shoe and (precision or shoes or bets or other_players != "0"):
        raise InputError("--bets, --precision, --shoes and --other-players need --whole-shoe")
    terms = terms_of(rules, changes, env, menu=bets, counting=counting, other_players=other_players)
    if is_class:
        _mark(policies, terms, _scheme(time_limit, pass_mark, threads), files, as_json)
        return
    with prints_aside():
        (player,), *others = bind_in_casinos(policies, terms, only_one=whole_shoe)
    if others:
        check_outputs(files, (".json",), [])
        with prints_aside():
            grades = Grades(grade_round(each) for (each,) in ([player], *others))
        whole = {"ev": grades.ev, "regret": grades.regret, "grades": grades}
        deliver(whole, grades_text(grades), out, as_json)
        return
    if not whole_shoe:
        with prints_aside():
            result = grade_round(player)
        deliver(
            result, grade_text(result), out, as_json, picture_makers(lambda _: plot_chart(result))
        )
        return
    with prints_aside(), falling_error() as progress:
        survey = read_survey(player, bets, seed, Effort(precision, shoes, threads))
        found = grade_shoes(player, survey, progress)
    deliver(
        found,
        shoe_grade_text(found),
        out,
        as_json,
        picture_makers(lambda plots: plots.against_ceiling([found])),
    )
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)


def _suffix(path: Path) -> str:
    return path.suffix.lower()


def _scheme(time_limit: str | None, pass_mark: str | None, threads: str | None) -> "Scheme":
    from bj_gym.classroom.marking import Scheme

    mark = None
    if pass_mark is not None:
        mark = as_float("--pass-mark, a regret such as 0.5%,", pass_mark, 0, 0.99)
    return Scheme(
        as_float("--time-limit", time_limit or 60, 1, 86_400), mark, read_threads(threads)
    )


def _mark(
    files: list[str], terms: "Terms", scheme: "Scheme", out: list[Path], as_json: bool
) -> None:
    from bj_gym.classroom.marking import NOT_GRADED, mark_all
    from bj_gym.report.charts import as_csv
    from bj_gym.report.text import marks_text

    with (
        saying_if_stopped("nothing was marked"),
        counting_rounds(len(files), "grading") as progress,
    ):
        rows = mark_all(files, terms, scheme, progress)
    left = sum(row["status"] == NOT_GRADED for row in rows)
    # With the byte-order mark, spreadsheets read names in any script.
    makers = {".csv": lambda: "\ufeff" + as_csv(rows)}
    try:
        deliver(rows, marks_text(rows), out if left < len(rows) else None, as_json, makers)
    except OSError as error:
        if error.filename:  # The marks are not lost with their file.
            deliver(rows, marks_text(rows), None, as_json)
        raise
    if left:
        note(f"bj-gym: stopped; {len(rows) - left} marks are kept, and {left} files are not graded")
        raise typer.Exit(INTERRUPTED)


def ceiling(
    rules: RulesOption = None,
    changes: SetOption = None,
    bets: Bets = None,
    precision: Precision = None,
    shoes: Shoes = None,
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
        "shoes": shoes,
        "threads": threads,
    }
    with falling_error() as progress:
        found = whole_shoe.ceiling(chosen_rules(rules, changes), bets, progress=progress, **text)
    deliver(found, ceiling_text(found), out, as_json)
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)


def score(
    task: Annotated[str, typer.Argument(help=f"{', '.join(TASKS)}.", show_default=False)],
    policy: Annotated[str, typer.Argument(help=POLICY_HELP, show_default=False)],
    out: ResultFile = None,
    as_json: Json = False,
) -> None:
    """Score a policy on a task of the benchmark."""
    from bj_gym.benchmark import scoring
    from bj_gym.report.text import score_text

    check_outputs(out or (), (".json",), [policy])
    with prints_aside(), falling_error() as progress:
        found = scoring.score(task, policy, progress=progress)
    deliver(found, score_text(found), out, as_json)


@counting_options
def record(
    policy: Annotated[str, typer.Argument(help=POLICY_HELP, show_default=False)],
    dataset: Annotated[
        str | None,
        option(
            "--dataset", metavar="ID", help="Its name in Minari; blackjack/POLICY-v0 if not given."
        ),
    ] = None,
    shoes: Annotated[
        str | None, option("--shoes", metavar="N", help="Shoes to record.  [default: 1000]")
    ] = None,
    epsilon: Annotated[
        str | None, option("--epsilon", metavar="CHANCE", help="Of a random legal action.")
    ] = None,
    prompts: Annotated[
        Path | None,
        option("--prompts", metavar="FILE", help="Instead, write prompts and values as .jsonl."),
    ] = None,
    values: Annotated[
        bool, option("--values", help="Add each step's exact action values.")
    ] = False,
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    bets: Bets = None,
    other_players: Others = "0",
    seed: Seed = "0",
    counting: Counting = NO_COUNTING,
) -> None:
    """Record a policy's play as a Minari dataset; or its prompts, with each reply's value."""
    from bj_gym.datasets.prompts import prompt_lines
    from bj_gym.datasets.shoes import Recording, record_shoes
    from bj_gym.loading.binding import bind

    terms = terms_of(rules, changes, env, bets=bets, other_players=other_players, counting=counting)
    if prompts:
        unused = {
            "dataset": dataset,
            "shoes": shoes,
            "epsilon": epsilon,
            "values": values,
            "bets": bets,
        }
        unused["other_players"] = None if other_players == "0" else other_players
        unused["seed"] = None if seed == "0" else seed
        refuse_unused("is for a dataset; prompts are worked out exactly", **unused)
        check_outputs([prompts], (".jsonl",), [rules, policy, env, counting])
        with saying_if_stopped("nothing was recorded"), prints_aside():
            lines = prompt_lines(bind(policy, terms))
        save([prompts], {".jsonl": lambda: "\n".join(lines) + "\n"})
        print(f"Recorded {len(lines):,} prompts. Their values are the solver's knowledge.")
        return
    how = Recording.read(shoes or 1000, seed, values, epsilon or 0)
    with (
        saying_if_stopped("nothing was recorded"),
        prints_aside(),
        counting_rounds(how.shoes, "recording") as progress,
    ):
        player = bind(policy, terms)
        name = dataset or f"blackjack/{re.sub('[^A-Za-z0-9_-]', '_', player.name)}-v0"
        made = record_shoes(player, terms, name, how, progress)
    print(
        f"Recorded {how.shoes:,} shoes, {made.total_steps:,} steps: minari.load_dataset({name!r})"
    )
