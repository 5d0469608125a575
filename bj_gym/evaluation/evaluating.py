"""`evaluate`: how policies stand against basic strategy, the advice tables and perfect play."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bj_gym._system.console import as_plain_text
from bj_gym._system.frames import frame_of, html_table, html_text
from bj_gym.evaluation.comparison import Comparison, compare_players, simulate_against
from bj_gym.evaluation.comparison_text import evaluation_text, standing_key, standing_rows
from bj_gym.evaluation.contenders import Contender, PolicyOrSeeds, read_contenders
from bj_gym.evaluation.leads import ROUNDS, Lead, basic_player, is_same_player
from bj_gym.evaluation.references import Reference, basic_mean_win, references_for
from bj_gym.evaluation.rollout.simulation import DEFAULT_BANKROLL, Progress, SimulationConfig
from bj_gym.evaluation.standings import Standing, full_verdict, standings
from bj_gym.game.rule_loading import RulesSource, rules_name
from bj_gym.game.wagers import Bets
from bj_gym.loading.binding import bind, bind_together, check_bets_used
from bj_gym.loading.options import EnvKwargs, PolicyOptions, with_task
from bj_gym.loading.sources import PolicySource

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Comparison):
    """The result of `evaluate`. Printing it shows its table and its verdict.

    It has the fields of a `Comparison`, whose `entries` here begin with basic strategy.

    Attributes:
        verdict: a few sentences that say which policy is best, and how each stands against basic
            strategy and its advice table.
        references: a `Reference` for each advice table that suits the policies, and for perfect
            play.
        basic_win: basic strategy's mean win per round, as `ev`, with its `stderr`.
    """

    references: tuple[Reference, ...]
    basic_win: Lead

    @property
    def standings(self) -> list[Standing]:
        return standings(self, self.references)

    def to_frame(self) -> "DataFrame":
        """Return a pandas DataFrame with the rows of the printed table."""
        return frame_of(map(self._row, self.standings)).set_index("policy")

    def _row(self, row: Standing) -> dict[str, Any]:
        return {
            "policy": row.name,
            "observes": row.observes,
            "mean_win": self.basic_win.ev + row.lead.ev,
            "over_basic": row.lead.ev,
            "over_basic_stderr": row.lead.stderr,
            "shoe_agreement": row.agreement,
        }

    def __repr__(self) -> str:
        return as_plain_text(evaluation_text(self, self.references, self.basic_win))

    def _repr_html_(self) -> str:
        table = html_table(standing_rows(self.standings, self.basic_win), rules_name(self.rules))
        key = "<br>".join(map(html_text, standing_key(self, self.standings, self.basic_win)))
        return f"{table}<p><b>{html_text(self.verdict)}</b></p><p>{key}</p>"


def evaluate(
    policies: PolicySource | Sequence[PolicyOrSeeds] | Mapping[str, PolicyOrSeeds],
    rules: RulesSource | None = None,
    rounds: int | None = None,
    seed: int | None = 0,
    *,
    env_kwargs: EnvKwargs = None,
    bets: Bets = None,
    deterministic: bool = True,
    other_players: int | None = None,
    bankroll: float | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Measure how much more policies win than basic strategy, beside the advice tables.

    Each policy meets the advice table that observes what it observes, and perfect play. All play at
    the table where the policies were trained, unless you name another.

    Arguments:
        policies: a policy, a list of policies, or a mapping from names to policies. A nested list
            is averaged as several seeds of one learner.
        rules: a casino's name, a rules file, a mapping or a `Rules`; or a benchmark task's name or
            env id. The default is the policies' own rules, or those of the casino "stardust" if
            they have none.
        rounds: if given, each policy also plays this many rounds with the actual payouts. Below
            about 250,000, the leads are then measured on fewer rounds too. If a policy varies its
            bet, 500,000 rounds are played by default.
        seed: the random seed of the policies' rounds. The same seed gives the same result, and None
            picks one at random.
        env_kwargs: the env arguments for the policies that do not record their own. A `shuffle`
            given here applies to every policy.
        bets: the bet sizes for counting systems that are given by name. The default is all the bets
            that the agents may place.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.
        other_players: the number of other players, from 0 to 6. They play basic strategy and act
            before each policy.
        bankroll: the bankroll for the risk of ruin, in minimum bets, which is 1,000 by default.
            Giving it asks for the actual payouts, as `rounds` does.
        progress: a callback that is called with a number of rounds as the work goes on. For each
            entry, the numbers add up to `rounds`, or to 500,000.

    Returns:
        An `Evaluation`, which prints as one table and a verdict. `write_report` saves it as a page.
    """
    is_q_table = isinstance(policies, Mapping) and any(isinstance(key, tuple) for key in policies)
    is_several = isinstance(policies, Mapping | list | tuple) and not is_q_table
    options = PolicyOptions(
        rules, env_kwargs, other_players=other_players, bets=bets, deterministic=deterministic
    )
    contenders = read_contenders(policies if is_several else [policies], "evaluate")
    return run_evaluation(contenders, options, rounds, seed, bankroll, progress)


def run_evaluation(
    contenders: Sequence[Contender],
    options: PolicyOptions,
    rounds: object = None,
    seed: object = 0,
    bankroll: object = None,
    progress: Progress | None = None,
) -> Evaluation:
    """`evaluate`, for contenders that have been read."""
    sim_config = SimulationConfig.read(
        ROUNDS if rounds is None else rounds,
        seed,
        DEFAULT_BANKROLL if bankroll is None else bankroll,
    )
    options = with_task(options)
    players = bind_together([source for c in contenders for source in c.sources], options)
    check_bets_used(players, options)
    for player in players:
        player.check_not_in_session()
    basic = basic_player(players[0].config, options.env_bets)
    references = references_for(players, basic)
    if not is_same_player(players[0], basic) or contenders[0].is_seeds:
        contenders = [Contender(None, ["basic"]), *contenders]
        players = [bind("basic", PolicyOptions(env_kwargs=basic.env_kwargs)), *players]
    simulates = rounds is not None or bankroll is not None or any(p.varies_bet for p in players)
    comparison = compare_players(
        contenders,
        players,
        basic,
        sim_config,
        progress,
        simulates=simulates,
        reserved=[reference.label for reference in references],
    )
    if first := comparison.entries[0].simulation:
        for place, reference in enumerate(references):
            if reference.table:
                player = reference.table.player(basic.config)
                played, lead = simulate_against(player, (basic, first), sim_config, None)
                references[place] = replace(reference, simulation=played, lead=lead)
    verdict = full_verdict(standings(comparison, references), references)
    return Evaluation(
        **vars(replace(comparison, verdict=verdict)),
        references=tuple(references),
        basic_win=basic_mean_win(basic.config),
    )


def references_of(result: Comparison) -> tuple[Reference, ...]:
    return result.references if isinstance(result, Evaluation) else ()
