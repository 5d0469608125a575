"""The `bj-gym play` command, which has the flags of the 1989 program."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.values import as_bool, as_int, without_currency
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
from bj_gym.game.counting import NO_COUNTING, Counting
from bj_gym.game.rule_loading import load_rules
from bj_gym.game.rules import MAX_DECKS, Rules

DEFAULT_BANKROLL = "1000"


def _defaults(rules: Rules) -> dict[str, object]:
    """The default value of each of the solo game's flags under these rules."""
    return {
        "-b": DEFAULT_BANKROLL,
        "-m": rules.min_bet,
        "-n": rules.decks,
        "-p": round(100 * rules.penetration),
        "-t": int(rules.peek == "always"),
        "-h": int(rules.hit_soft_17),
        "-d": int(rules.double_after_split),
        "-l": int(rules.surrender == "late"),
        "-c": int(rules.show_burn),
        "-s": 1,
    }


def usage() -> str:
    flags = " ".join(f"{flag}{value}" for flag, value in _defaults(load_rules()).items())
    hands = load_rules().max_hands
    return f"usage, with the defaults: bj-gym play stardust {flags}; {hands} hands without -r"


def _flag(short: str, long: str, metavar: str, help: str) -> Any:
    default = _defaults(load_rules()).get(short, f"{load_rules().max_hands} hands")
    return option(short, long, metavar=metavar, help=f"{help}  [stardust: {default}]")


@with_counting
def play(
    casino: Annotated[
        str | None,
        typer.Argument(
            help="A casino's name, or a rules file.  [default: stardust]", show_default=False
        ),
    ] = None,
    bankroll: Annotated[str | None, _flag("-b", "--bankroll", "N", "Your starting money.")] = None,
    min_bet: Annotated[
        str | None, _flag("-m", "--min-bet", "N", "The table's minimum bet.")
    ] = None,
    decks: Annotated[
        str | None, _flag("-n", "--decks", "N", "The number of decks, 1 to 8.")
    ] = None,
    percent: Annotated[
        str | None,
        _flag(
            "-p",
            "--penetration",
            "N",
            "The percentage of the cards dealt before a shuffle, 0 to 99.",
        ),
    ] = None,
    peek_tens: Annotated[
        str | None,
        _flag("-t", "--peek-tens", "0|1", "The dealer checks for blackjack when showing a ten."),
    ] = None,
    hit_soft_17: Annotated[
        str | None, _flag("-h", "--hit-soft-17", "0|1", "The dealer hits soft 17.")
    ] = None,
    das: Annotated[
        str | None, _flag("-d", "--double-after-split", "0|1", "You may double after a split.")
    ] = None,
    resplit: Annotated[
        str | None,
        _flag("-r", "--resplit", "0|1", "1 allows any number of splits, and 0 allows only one."),
    ] = None,
    surrender: Annotated[
        str | None,
        _flag(
            "-l",
            "--late-surrender",
            "0|1",
            "You may surrender after the dealer checks for blackjack.",
        ),
    ] = None,
    show_burn: Annotated[
        str | None,
        _flag("-c", "--show-burn", "0|1", "Show the cards that are discarded after a shuffle."),
    ] = None,
    show_shoe: Annotated[
        str | None, _flag("-s", "--show-shoe", "0|1", "Show how much of the shoe is left.")
    ] = None,
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    agent: Annotated[
        str | None,
        option(
            "--agent",
            metavar="POLICY",
            help="Watch a trained agent, or any other policy, play in your place.",
        ),
    ] = None,
    fast: Annotated[bool, option("--fast", help="Skip the pauses.")] = False,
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
    """Play blackjack alone against the dealer, or watch an agent.

    The game follows Nathan Glasser's B.J. of 1989. Flags override the casino's rules. A flag that
    takes 0|1 is turned off by 0 and on by 1.
    """
    if casino and rules:
        raise InputError("name the rules once: as an argument, or with --rules")
    from bj_gym.loading.binding import bind
    from bj_gym.loading.options import resolve_casinos
    from bj_gym.loading.sources import read_source

    if not agent:
        refuse_unused("sets what an agent observes, so it needs --agent", env=env)
    policy_options = read_policy_options(casino or rules, None, env)
    refuse_table_keys(policy_options.env_kwargs or {})
    agent_sources = [read_source(agent)] if agent else []
    try:
        base, *others = resolve_casinos(agent_sources, policy_options)
        if others:
            raise InputError("name one of the casinos to play in")
    except InputError as error:
        raise InputError(f"{error} ({usage()})") from None
    base = chosen_rules(None, changes, base)
    changed: dict[str, Any] = {}
    if min_bet is not None:
        changed["min_bet"] = as_int("-m (--min-bet)", without_currency(min_bet), 1, base.max_bet)
    if decks is not None:
        changed["decks"] = as_int("-n (--decks)", decks, 1, MAX_DECKS)
    if percent is not None:
        changed["penetration"] = (
            as_int("-p (--penetration)", percent.removesuffix("%"), 0, 99) / 100
        )
    for flag, bit, field, off, on in (
        (
            "-t (--peek-tens)",
            peek_tens,
            "peek",
            "never" if base.peek == "never" else "ace",
            "always",
        ),
        ("-h (--hit-soft-17)", hit_soft_17, "hit_soft_17", False, True),
        ("-d (--double-after-split)", das, "double_after_split", False, True),
        ("-r (--resplit)", resplit, "max_hands", 2, 0),
        ("-l (--late-surrender)", surrender, "surrender", "none", "late"),
        ("-c (--show-burn)", show_burn, "show_burn", False, True),
    ):
        if bit is not None:
            changed[field] = on if _bit(flag, bit) else off
    table_rules = load_rules(base, **changed)

    from bj_gym.terminal.layout import Picture
    from bj_gym.terminal.people import read_amount
    from bj_gym.terminal.solo_game import SoloGame

    money = read_amount(
        "-b (--bankroll)", DEFAULT_BANKROLL if bankroll is None else bankroll, 0, MAX_MONEY
    )
    picture = Picture(
        game_title(base, table_rules),
        show_shoe is None or _bit("-s (--show-shoe)", show_shoe),
    )
    game_coach = make_coach(coach, standard, quiz, count, counting)
    options = replace(
        read_game_options(table_rules, seed, rounds, cards, game_coach), no_pauses=fast
    )
    autoplayer = (
        bind(agent_sources[0], replace(policy_options, rules=table_rules))
        if agent_sources
        else None
    )
    print(*SoloGame(options, picture, money, autoplayer).run(), sep="\n")


def _bit(flag: str, text: str) -> bool:
    try:
        return as_bool(flag, text)
    except InputError:
        raise InputError(f"{flag} must be 0 or 1, not {short_repr(text)}") from None
