"""A plan as words and rows of text, which the terminal and the page both show."""

from bj_gym._system.frames import Rows
from bj_gym._system.words import counted
from bj_gym.bankroll.planning import Plan
from bj_gym.evaluation.figure_text import with_interval
from bj_gym.evaluation.results import Z95
from bj_gym.game.rule_loading import rules_name
from bj_gym.game.wagers import money
from bj_gym.report.card_words import play_in_words, table_in_words, tags_in_words
from bj_gym.report.rows import dollars, significant
from bj_gym.strategy.chart import basic_strategy

INDICES_PRICED = 10


def plan_title(plan: Plan) -> str:
    player = plan.count or f"a flat bet of ${money(plan.ramp[0])}"
    return f"{player} on {rules_name(plan.rules)}, with ${plan.bankroll:,.0f}"


def plan_words(plan: Plan) -> list[str]:
    tags = tags_in_words(plan.tags) if plan.tags else ""
    ramp = (
        f"Counting and betting, in minimum bets of ${money(plan.rules.min_bet)}: {plan.counting}"
        if plan.count
        else ""
    )
    limits = f"Bets are ${plan.rules.min_bet:,} to ${plan.rules.max_bet:,}, and you play alone."
    return list(filter(None, [f"{table_in_words(plan.rules)} {limits}", tags, ramp, plan.note]))


def plan_key(plan: Plan) -> str:
    """Definitions of the abbreviations in `plan_tables`."""
    key = "SD is the standard deviation: the typical swing around the mean."
    if plan.n0 and plan.score:
        key += (
            " N0 is how long you must play for your expected win to equal one standard deviation. "
            "SCORE is 1,000,000 / N0 in rounds; a higher SCORE means a better game."
        )
    return key


def plan_tables(plan: Plan) -> list[Rows]:
    trip = counted(plan.hours, "hour")
    figures = [
        [f"at {counted(plan.rounds_per_hour, 'round')} an hour", ""],
        [
            "win an hour" if plan.win_per_hour > 0 else "cost an hour",
            dollars(abs(plan.win_per_hour), plan.win_stderr),
        ],
        ["SD an hour", f"${significant(plan.sd_per_hour, 3)}"],
        [f"ahead after {trip}", f"{plan.chance_ahead:.0%}"],
        [f"broke within {trip}", _prob(plan.trip_risk)],
    ]
    if plan.goal:
        goal = plan.goal
        prob = with_interval(goal.chance, goal.stderr, 1) if goal.stderr else f"{goal.chance:.2%}"
        figures.append(
            [
                f"reaching ${money(goal.money)} in {counted(goal.rounds, 'round')}",
                prob.lstrip("+"),
            ]
        )
    if plan.n0 and plan.score:
        hours = significant(plan.n0 / plan.rounds_per_hour)
        error = Z95 * plan.win_stderr / plan.win_per_hour
        low, high = (min(plan.risk_of_ruin ** (1 + side * error), 1) for side in (1, -1))
        figures += [
            ["broke ever", f"{_prob(plan.risk_of_ruin)} ({_prob(low)} to {_prob(high)})"],
            ["N0", f"about {significant(plan.n0)} rounds, {hours} hours"],
            ["SCORE", f"about {significant(plan.score)}"],
        ]
    if not plan.count:
        costs = [[rule, dollars(cost)] for rule, cost in plan.rule_costs.items()]
        return [figures, [["rule", "costs an hour"], *costs]]
    ramp = [
        [f"from {count:+d}" if place else "below these", f"${money(bet)}"]
        for place, (count, bet) in enumerate(plan.ramp.items())
    ]
    known, codes = [index for index, _ in plan.indices], basic_strategy(plan.rules).codes()
    indices = [
        [f"{i.hand} v {i.up}", play_in_words(i, known, codes), i.counts, f"${significant(value)}"]
        for i, value in plan.indices[:INDICES_PRICED]
    ]
    return [
        figures,
        [["count", "bet"], *ramp],
        [["best indices", "play", "at", "gain an hour"], *indices],
    ]


def _prob(prob: float) -> str:
    return "under 0.01%" if prob < 1e-4 else f"{significant(100 * prob)}%"
