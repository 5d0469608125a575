"""`play` and `table`, with the flags of the 1989 and 1990 programs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_gym._inputs.errors import InputError, shown
from bj_gym._inputs.values import as_bool, as_choice, as_float, as_int, as_seed
from bj_gym.cli.options import (
    Env,
    RulesOption,
    SetOption,
    casino_name,
    chosen_rules,
    counting_options,
    option,
    refuse_unused,
    terms_of,
)
from bj_gym.cli.output import show
from bj_gym.counting import HI_LO, NO_COUNTING, Counting, load_count
from bj_gym.rules import MAX_DECKS, Rules, load_rules, rules_name

if TYPE_CHECKING:
    from bj_gym.terminal.coach import Coach
    from bj_gym.terminal.session import Options

DEFAULT_BANKROLL, MAX_MONEY = "1000", 10**12

Seed = Annotated[str | None, option("--seed", metavar="N", help="Deal the same cards again.")]
Rounds = Annotated[str | None, option("--rounds", metavar="N", help="Stop after this many rounds.")]
Stack = Annotated[
    str | None, option("--cards", metavar="CARDS", help="Stack the first shoe, as in 'A T 9 7'.")
]
Coaching = Annotated[bool, option("--coach", help="Say what each mistake cost.")]
Standard = Annotated[
    str | None,
    option("--standard", metavar="KIND", help="Coach by: perfect (the default), chart or count."),
]
Quiz = Annotated[
    str | None, option("--quiz", metavar="N", help="Ask for the running count every N rounds.")
]
Count = Annotated[
    str, option("--count", metavar="SYSTEM", help="The system of the quiz and the coach.")
]


def _defaults(rules: Rules) -> dict[str, object]:
    """The value of each of the solo game's flags in a casino."""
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


@counting_options
def play(
    casino: Annotated[
        str | None,
        typer.Argument(help="A casino or a rules file; stardust if not given.", show_default=False),
    ] = None,
    bankroll: Annotated[str | None, _flag("-b", "--bankroll", "N", "Starting money.")] = None,
    min_bet: Annotated[str | None, _flag("-m", "--min-bet", "N", "The table minimum.")] = None,
    decks: Annotated[str | None, _flag("-n", "--decks", "N", "Decks, 1 to 8.")] = None,
    percent: Annotated[
        str | None, _flag("-p", "--penetration", "N", "Percent dealt before a shuffle, 0 to 99.")
    ] = None,
    peek_tens: Annotated[
        str | None, _flag("-t", "--peek-tens", "0|1", "The dealer checks under a ten.")
    ] = None,
    hit_soft_17: Annotated[
        str | None, _flag("-h", "--hit-soft-17", "0|1", "The dealer hits soft 17.")
    ] = None,
    das: Annotated[
        str | None, _flag("-d", "--double-after-split", "0|1", "Split hands may double.")
    ] = None,
    resplit: Annotated[
        str | None, _flag("-r", "--resplit", "0|1", "1: no limit on splits; 0: one split.")
    ] = None,
    surrender: Annotated[
        str | None, _flag("-l", "--late-surrender", "0|1", "Late surrender.")
    ] = None,
    show_burn: Annotated[
        str | None, _flag("-c", "--show-burn", "0|1", "Show the burned cards.")
    ] = None,
    show_shoe: Annotated[
        str | None, _flag("-s", "--show-shoe", "0|1", "Show how much of the shoe is left.")
    ] = None,
    rules: RulesOption = None,
    changes: SetOption = None,
    agent: Annotated[
        str | None, option("--agent", metavar="POLICY", help="Watch an agent, or any policy, play.")
    ] = None,
    fast: Annotated[bool, option("--fast", help="No pauses.")] = False,
    env: Env = None,
    coach: Coaching = False,
    standard: Standard = None,
    quiz: Quiz = None,
    count: Count = "hi-lo",
    seed: Seed = None,
    rounds: Rounds = None,
    cards: Stack = None,
    counting: Counting = NO_COUNTING,
) -> None:
    """Play the solo game of 1989. Its flags go on top of the casino's rules."""
    if casino and rules:
        raise InputError("name the rules once: as an argument, or with --rules")
    from bj_gym.loading.binding import bind, chosen_casinos
    from bj_gym.loading.sources import own_env_kwargs, read_source

    if not agent:
        refuse_unused("says what an --agent observes", env=env)
    terms = terms_of(casino or rules, None, env)
    _refuse_table_keys(terms.env_kwargs or {})
    name, watched = read_source(agent)
    try:
        base, *others = chosen_casinos(terms, [own_env_kwargs(watched)])
        if others:
            raise InputError("name one of the casinos to play in")
    except InputError as error:
        raise InputError(f"{error} ({usage()})") from None
    base = chosen_rules(None, changes, base)
    flags: dict[str, Any] = {}
    if min_bet is not None:
        flags["min_bet"] = as_int("-m (--min-bet)", min_bet, 1, base.max_bet)
    if decks is not None:
        flags["decks"] = as_int("-n (--decks)", decks, 1, MAX_DECKS)
    if percent is not None:
        flags["penetration"] = as_int("-p (--penetration)", percent.removesuffix("%"), 0, 99) / 100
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
            flags[field] = on if _bit(flag, bit) else off
    chosen = load_rules(base, **flags)

    from bj_gym.terminal.layout import Picture
    from bj_gym.terminal.people import read_amount
    from bj_gym.terminal.solo import SoloGame

    money = read_amount(
        "-b (--bankroll)", DEFAULT_BANKROLL if bankroll is None else bankroll, 0, MAX_MONEY
    )
    picture = Picture(
        _title(casino or rules, base, chosen),
        show_shoe is None or _bit("-s (--show-shoe)", show_shoe),
    )
    teacher = _coach(coach, standard, quiz, count, counting)
    options = replace(_options(chosen, seed, rounds, cards, teacher), no_pauses=fast)
    robot = None
    if agent:
        robot = bind(watched, replace(terms, rules=chosen))
        robot = replace(robot, name=name or robot.name)
    print(*SoloGame(options, picture, money, robot).run(), sep="\n")


@counting_options
def table(
    decks: Annotated[
        str | None, option("-d", "--decks", metavar="N", help="Decks, 2 to 8.  [default: 2]")
    ] = None,
    players: Annotated[
        str | None,
        option(
            "-p", "--players", metavar="N", help="Players, 1 to 6; 0 to watch agents.  [default: 1]"
        ),
    ] = None,
    pot: Annotated[str, option("-P", "--pot", metavar="N", help="Each player's money.")] = "100",
    no_das: Annotated[
        bool, option("-a", "--no-double-after-split", help="Split hands may not double.")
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
            help="The share left at which to shuffle.  [default: .4]",
        ),
    ] = None,
    same_bets: Annotated[
        bool, option("-b", "--same-bets", help="Offer to repeat all bets with one key.")
    ] = False,
    fast_deal: Annotated[bool, option("-f", "--fast-deal", help="Deal the cards at once.")] = False,
    fast: Annotated[bool, option("-F", "--fast", help="No pauses at all.")] = False,
    advice: Annotated[
        bool, option("-T", "--advice-table", help="Print the advice table and exit.")
    ] = False,
    names: Annotated[
        list[str] | None,
        option(
            "--name",
            metavar="NAME[:SPOTS]",
            help="Seat a player without being asked; may be repeated.",
        ),
    ] = None,
    bet: Annotated[
        str | None,
        option("--bet", metavar="N", help="The auto players' first bet, without being asked."),
    ] = None,
    agents: Annotated[
        list[str] | None,
        option("--agent", metavar="POLICY", help="Seat an agent, or any policy; may be repeated."),
    ] = None,
    rules: RulesOption = None,
    changes: SetOption = None,
    env: Env = None,
    coach: Coaching = False,
    standard: Standard = None,
    quiz: Quiz = None,
    count: Count = "hi-lo",
    seed: Seed = None,
    rounds: Rounds = None,
    cards: Stack = None,
    counting: Counting = NO_COUNTING,
) -> None:
    """Play the game of 1990, for up to six spots, on the johann rules."""
    if not agents:
        refuse_unused("says what an --agent observes", env=env)
    terms = terms_of(None, None, env)
    _refuse_table_keys({**(terms.env_kwargs or {}), "rules": terms.rules})
    base = chosen_rules(rules, changes, "johann")
    flags: dict[str, Any] = {}
    if decks is not None:
        flags["decks"] = as_int("-d (--decks)", decks, 2, MAX_DECKS)
    if shuffle_point is not None:
        flags["penetration"] = round(
            1 - as_float("-S (--shuffle-point)", shuffle_point, 0.01, 1), 9
        )
    for given, field, value in (
        (no_das, "double_after_split", False),
        (face_up, "face_up", True),
        (hit_soft_17, "hit_soft_17", True),
    ):
        if given:
            flags[field] = value
    chosen = load_rules(base, **flags)

    from bj_gym.loading.binding import bind
    from bj_gym.report.charts import chart_text
    from bj_gym.strategy.chart import basic_strategy
    from bj_gym.terminal.johann import MAX_SPOTS, Company, TableGame
    from bj_gym.terminal.layout import Picture
    from bj_gym.terminal.people import read_amount

    named = [_name_and_spots(text, MAX_SPOTS) for text in names or ()]
    terms = replace(terms, rules=chosen)
    fewest = max(len(named), 0 if agents else 1)
    company = Company(
        max(fewest, 1) if players is None else as_int("-p (--players)", players, fewest, MAX_SPOTS),
        read_amount("-P (--pot)", pot, chosen.min_bet, MAX_MONEY),
        named,
        [bind(policy, terms) for policy in agents or ()],
        None if bet is None else read_amount("--bet", bet, chosen.min_bet, chosen.max_bet),
        same_bets,
    )
    if not company.players:
        refuse_unused("is for players, and -p 0 seats none", bet=bet, same_bets=same_bets)
    options = _options(chosen, seed, rounds, cards, _coach(coach, standard, quiz, count, counting))
    options = replace(options, instant_deal=fast_deal, no_pauses=fast)
    if advice:
        show(f"Advice for {rules_name(chosen)}", chart_text(basic_strategy(chosen).codes()))
    else:
        print(*TableGame(options, Picture(_title(rules, base, chosen)), company).run(), sep="\n")


def _refuse_table_keys(env_kwargs: Mapping[str, Any]) -> None:
    for key in ("shuffle", "other_players", "rules"):
        if env_kwargs.get(key) is not None:
            raise InputError(f"the game's own flags set the table, so leave out --env {key}")


def _bit(flag: str, text: str) -> bool:
    try:
        return as_bool(flag, text)
    except InputError:
        raise InputError(f"{flag} must be 0 or 1, not {shown(text)}") from None


def _name_and_spots(text: str, most: int) -> tuple[str, int]:
    name, _, spots = text.rpartition(":")
    if name and spots.isdecimal():
        return name, as_int("the spots in --name", spots, 1, most)
    return text or "Player", 1


def _title(source: str | None, base: Rules, rules: Rules) -> str:
    from bj_gym.report.card import rules_in_words

    name = casino_name(source, None, base).split(",")[0]
    return f"{name.upper()}   {rules_in_words(rules)}"


def _coach(
    corrects: bool, standard: str | None, quiz: str | None, count: str, counting: Counting
) -> "Coach":
    from bj_gym.terminal.coach import STANDARDS, Coach

    standard = standard or ("count" if counting.given else None)
    coach = Coach(
        corrects or standard is not None,
        0 if quiz is None else as_int("--quiz", quiz, 1, 1000),
        load_count(count),
        as_choice("--standard", standard or "perfect", STANDARDS),
        counting,
    )
    if coach.system != HI_LO and not coach.quiz_every and coach.standard != "count":
        raise InputError("--count is for --quiz and for --standard count; give one of them")
    if counting.given and coach.standard != "count":
        raise InputError("--ramp, --indices and the like coach by the count; leave --standard out")
    return coach


def _options(
    rules: Rules, seed: str | None, rounds: str | None, cards: str | None, coach: "Coach"
) -> "Options":
    from bj_gym.terminal.session import Options

    if coach.quiz_every:
        rules.need_a_shoe("--quiz")
    coach.strategy(rules)  # Any refusal, and the wait, come before the screen.
    return Options(
        rules,
        None if seed is None else as_seed(seed),
        None if rounds is None else as_int("--rounds", rounds, 1, 10**12),
        cards,
        coach,
    )
