"""The `bj-gym table` command, which has the flags of the 1990 program."""

from dataclasses import replace
from typing import Annotated, Any

from bj_gym._inputs.values import as_float, as_int
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.game_options import (
    MAX_MONEY,
    Coaching,
    Count,
    Quiz,
    Rounds,
    Seed,
    Stack,
    Standard,
    game_title,
    make_coach,
    read_game_options,
    refuse_table_keys,
)
from bj_gym.cli.options import chosen_rules, read_policy_options, refuse_unused, with_counting
from bj_gym.cli.output import show
from bj_gym.game.counting import NO_COUNTING, Counting
from bj_gym.game.rule_loading import load_rules, rules_name
from bj_gym.game.rules import MAX_DECKS


@with_counting
def table(
    decks: Annotated[
        str | None,
        option("-d", "--decks", metavar="N", help="The number of decks, 2 to 8.  [default: 2]"),
    ] = None,
    players: Annotated[
        str | None,
        option(
            "-p",
            "--players",
            metavar="N",
            help="The number of players, 1 to 6. Give 0 to watch agents.  [default: 1]",
        ),
    ] = None,
    pot: Annotated[
        str, option("-P", "--pot", metavar="N", help="Each player's starting money.")
    ] = "100",
    no_das: Annotated[
        bool, option("-a", "--no-double-after-split", help="Forbid doubling after a split.")
    ] = False,
    face_up: Annotated[
        bool, option("-u", "--face-up", help="Deal the players' cards face up.")
    ] = False,
    hit_soft_17: Annotated[
        bool, option("-D", "--hit-soft-17", help="The dealer hits soft 17.")
    ] = False,
    shuffle_point: Annotated[
        str | None,
        option(
            "-S",
            "--shuffle-point",
            metavar="SHARE",
            help="Shuffle when this fraction of the cards is left.  [default: .4]",
        ),
    ] = None,
    same_bets: Annotated[
        bool,
        option("-b", "--same-bets", help="Offer to repeat the last round's bets with one key."),
    ] = False,
    fast_deal: Annotated[
        bool, option("-f", "--fast-deal", help="Deal without pausing between cards.")
    ] = False,
    fast: Annotated[bool, option("-F", "--fast", help="Skip all pauses.")] = False,
    advice: Annotated[
        bool,
        option(
            "-T", "--advice-table", help="Print the basic strategy chart for these rules, and exit."
        ),
    ] = False,
    names: Annotated[
        list[str] | None,
        option(
            "--name",
            metavar="NAME[:SPOTS]",
            help="Seat a player with this name and number of betting spots, instead of asking. "
            "May be repeated.",
        ),
    ] = None,
    bet: Annotated[
        str | None,
        option(
            "--bet",
            metavar="N",
            help="The first bet of players whose names start with auto, instead of asking.",
        ),
    ] = None,
    agents: Annotated[
        list[str] | None,
        option(
            "--agent",
            metavar="POLICY",
            help="Seat a trained agent, or any other policy. May be repeated.",
        ),
    ] = None,
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    env: flags.Env = None,
    coach: Coaching = False,
    standard: Standard = None,
    quiz: Quiz = None,
    count: Count = "hi-lo",
    seed: Seed = None,
    rounds: Rounds = None,
    cards: Stack = None,
    counting: Counting = NO_COUNTING,
) -> None:
    """Play blackjack at a table with up to six betting spots.

    The game follows Johann's Blackjack Table of 1990, and uses the casino named johann unless you
    give --rules. The computer plays for any player whose name starts with auto.
    """
    if not agents:
        refuse_unused("sets what an agent observes, so it needs --agent", env=env)
    policy_options = read_policy_options(None, None, env)
    refuse_table_keys({**(policy_options.env_kwargs or {}), "rules": policy_options.rules})
    base = chosen_rules(rules, changes, "johann")
    changed: dict[str, Any] = {}
    if decks is not None:
        changed["decks"] = as_int("-d (--decks)", decks, 2, MAX_DECKS)
    if shuffle_point is not None:
        changed["penetration"] = round(
            1 - as_float("-S (--shuffle-point)", shuffle_point, 0.01, 1), 9
        )
    for given, field, value in (
        (no_das, "double_after_split", False),
        (face_up, "face_up", True),
        (hit_soft_17, "hit_soft_17", True),
    ):
        if given:
            changed[field] = value
    table_rules = load_rules(base, **changed)

    from bj_gym.loading.binding import bind
    from bj_gym.report.terminal.charts import chart_text
    from bj_gym.strategy.chart import basic_strategy
    from bj_gym.terminal.layout import Picture
    from bj_gym.terminal.people import read_amount
    from bj_gym.terminal.table_game import MAX_SPOTS, Seating, TableGame

    named = [_name_and_spots(text, MAX_SPOTS) for text in names or ()]
    policy_options = replace(policy_options, rules=table_rules)
    min_players = max(len(named), 0 if agents else 1)
    company = Seating(
        max(min_players, 1)
        if players is None
        else as_int("-p (--players)", players, min_players, MAX_SPOTS),
        read_amount("-P (--pot)", pot, table_rules.min_bet, MAX_MONEY),
        named,
        [bind(policy, policy_options) for policy in agents or ()],
        None
        if bet is None
        else read_amount("--bet", bet, table_rules.min_bet, table_rules.max_bet),
        same_bets,
    )
    if not company.players:
        refuse_unused("applies to players, but -p 0 seats no players", bet=bet, same_bets=same_bets)
    options = read_game_options(
        table_rules, seed, rounds, cards, make_coach(coach, standard, quiz, count, counting)
    )
    options = replace(options, instant_deal=fast_deal, no_pauses=fast)
    if advice:
        show(
            f"Advice for {rules_name(table_rules)}", chart_text(basic_strategy(table_rules).codes())
        )
    else:
        print(*TableGame(options, Picture(game_title(base, table_rules)), company).run(), sep="\n")


def _name_and_spots(text: str, max_spots: int) -> tuple[str, int]:
    name, _, spots = text.rpartition(":")
    if name and spots.isdecimal():
        return name, as_int("the spots in --name", spots, 1, max_spots)
    return text or "Player", 1
