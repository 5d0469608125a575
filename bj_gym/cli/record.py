"""The `bj-gym record` command."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bj_gym._inputs.files import check_outputs
from bj_gym._system.progress import progress_bar
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import refuse_unused, with_counting, with_policy_options
from bj_gym.cli.output import note_on_interrupt, save, stdout_to_stderr, total_progress_bar
from bj_gym.game.counting import NO_COUNTING, Counting

if TYPE_CHECKING:
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
@with_counting
def record(
    policy: flags.Policy,
    dataset: Annotated[
        str | None,
        option(
            "--dataset",
            metavar="ID",
            help="The dataset's Minari id.  [default: blackjack/POLICY-v0]",
        ),
    ] = None,
    shoes: Annotated[
        str | None,
        option(
            "--shoes",
            metavar="N",
            help="The number of shoes to record. Without this flag, 1,000 episodes are recorded.",
        ),
    ] = None,
    epsilon: Annotated[
        str | None,
        option(
            "--epsilon",
            metavar="PROB",
            help="The probability of taking a random legal action.  [default: 0]",
        ),
    ] = None,
    prompts: Annotated[
        Path | None,
        option(
            "--prompts",
            metavar="FILE",
            help="Instead of a dataset, write language-model prompts to this .jsonl file, with "
            "the exact value of each reply.",
        ),
    ] = None,
    values: Annotated[
        bool, option("--values", help="Also record the exact action values at each step.")
    ] = False,
    bets: flags.Bets = None,
    other_players: flags.Others = "0",
    seed: flags.Seed = "0",
    counting: Counting = NO_COUNTING,
    *,
    options: "PolicyOptions",
) -> None:
    """Record a policy's play as a Minari dataset, or as prompts."""
    from bj_gym.datasets.prompts import prompt_lines
    from bj_gym.datasets.shoes import RecordingConfig, record_shoes
    from bj_gym.loading.binding import bind_in_casinos, bind_with_bets
    from bj_gym.loading.options import playing_alone

    options = replace(options, bets=bets, other_players=other_players, counting=counting)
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
        refuse_unused("is for a dataset, so leave it out with --prompts", **unused)
        check_outputs([prompts], (".jsonl",), [options, policy, counting])
        with note_on_interrupt("nothing was recorded"), stdout_to_stderr():
            players, lines = bind_in_casinos(policy, playing_alone(options)), []
            with total_progress_bar(len(players), "solving") as progress:
                for player in players:
                    lines += prompt_lines(player)
                    progress(1)
        save([prompts], {".jsonl": lambda: "\n".join(lines) + "\n"})
        print(
            f"Recorded {len(lines):,} prompts. The values of their replies come from the exact "
            "solver."
        )
        return
    recording = RecordingConfig.read(shoes, seed, values, epsilon or 0)
    with note_on_interrupt("nothing was recorded"), stdout_to_stderr():
        player = bind_with_bets(policy, options)
        name = dataset or f"blackjack/{re.sub('[^A-Za-z0-9_-]', '_', player.name)}-v0"
        with progress_bar("recording") as progress:
            recorded = record_shoes(
                player, options, name, recording, lambda done: progress(done, "")
            )
    size = (
        f"{recording.shoes:,} shoes" if recording.shoes else f"{recorded.total_episodes:,} episodes"
    )
    print(f"Recorded {size}, {recorded.total_steps:,} steps: minari.load_dataset({name!r})")
