"""The PettingZoo adapter behind `table_env`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from bj_gym._compiled.jit import entry, specialised
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.engine.advance import advance_of, fresh_odds
from bj_gym.engine.live_table import LiveTable
from bj_gym.engine.rounds import ends_episode
from bj_gym.engine.stacking import arrange, pick_cards
from bj_gym.engine.start_options import START_KEYS
from bj_gym.engine.state import OVER, seed_tables
from bj_gym.envs import errors
from bj_gym.envs.drawing import render_table
from bj_gym.envs.mixins import METADATA, HasConfig
from bj_gym.envs.tables import tables_for
from bj_gym.game.actions import PLAYS
from bj_gym.game.env_config import MAX_SEATS, read_config
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.true_count import counts
from bj_gym.game.view import as_played
from bj_gym.observation.encoding import Observation, encoding_of


@specialised
@entry
def _fill_advances(tables: Array, fresh_odds: Array, advances: Array) -> None:
    for place in range(len(advances)):
        advances[place] = advance_of(tables[0], place, fresh_odds)


class TableEnv(HasConfig, AECEnv):  # type: ignore[misc]
    metadata = METADATA | {"name": "casino_blackjack_table_v0", "is_parallelizable": False}

    def __init__(self, rules: RulesSource, seats: int, **arguments: Any) -> None:
        super().__init__()
        if "other_players" in arguments:
            raise InputError("table_env has no other_players: every one of its seats is an agent")
        others = as_int("seats", seats, 1, MAX_SEATS) - 1
        self.config = config = read_config(
            {"rules": rules, "other_players": others, **arguments}, betting=False
        )
        self.encoding = encoding_of(config)
        if len(config.casinos) > 1 or config.show_cards:
            raise InputError("table_env takes one set of rules, and does not support show_cards")
        self._table, self._seeded = LiveTable(tables_for(config, 1)), False
        self.render_mode, self._fresh_odds = config.render_mode, fresh_odds(config.rules)
        self.possible_agents = [f"seat_{place}" for place in range(config.seats)]
        self.action_spaces: dict[str, Any] = {
            a: spaces.Discrete(PLAYS) for a in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=self.encoding.space(), action_mask=spaces.Box(0, 1, (PLAYS,), np.int8)
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        cards = (options or {}).get("cards")
        stacked = None if cards is None else pick_cards(cards, self.config.rules)
        if starts := (options or {}).keys() & START_KEYS:
            raise InputError(f"table_env takes the option cards, but not {min(starts)}")
        if seed is not None or not self._seeded:
            seed_tables(self._table.tables, seed)
            self._seeded = True
        if stacked is not None:
            arrange(self._table.state, stacked)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._last_actions = dict.fromkeys(self.agents, (-1, False))
        self._skip_agent_selection = None
        self._payouts = dict.fromkeys(self.agents, 0.0)
        self._deal()
        self._pass_turn()

    def step(self, action: Any) -> None:
        agent, table = self.agent_selection, self._table.state
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            if self.agents and self.agent_selection not in self.agents:
                self._pass_turn()
            return
        requested = errors.checked_action(action, PLAYS)
        legal = int(self._table.views(table.turn)["legal"][0])
        played = as_played(legal, requested, 0)
        if (illegal := played != requested) and self.config.on_illegal == "raise":
            raise errors.illegal_action(requested, legal)
        seats = self._table.tables["seats"][0]
        before, advanced = seats["profit"].copy(), self._advances()
        self._table.act(played)
        changes = self._advances() - advanced
        profits, earned = (seats["profit"] - before).tolist(), seats["reward"]
        self._last_actions[agent] = played, illegal
        self._cumulative_rewards[agent] = 0.0
        self._payouts[agent] = 0.0
        for place, name in enumerate(self.possible_agents):
            if name in self.agents:
                self.rewards[name], earned[place] = float(earned[place] + changes[place]), 0.0
                self._payouts[name] += profits[place]
        self._accumulate_rewards()
        if ends_episode(table, self.config.whole_shoe):
            self.terminations = dict.fromkeys(self.agents, True)
        elif table.phase == OVER:
            self._deal()
        self._pass_turn()

    def observe(self, agent: str) -> dict[str, Observation]:
        views, encoding = self._table.views(self.possible_agents.index(agent)), self.encoding
        mask = encoding.masks(views)[0].astype(np.int8)
        return {"observation": encoding.encode_one(views), "action_mask": mask}

    def render(self) -> Any:
        return render_table(self._table.state, self.render_mode, self._table.state.turn)

    def close(self) -> None:
        pass

    def _advances(self) -> Array:
        advances = np.empty(self.config.seats)
        _fill_advances(self._table.tables, self._fresh_odds, advances)
        return advances

    def _deal(self) -> None:
        self._table.open_round()
        self._table.deal()

    def _pass_turn(self) -> None:
        table = self._table.state
        turn = self.possible_agents[table.turn]
        # The round cannot continue without this agent.
        if turn not in self.agents and table.phase != OVER:
            self.truncations = dict.fromkeys(self.agents, True)
        self.agent_selection = (
            self.agents[0] if table.phase == OVER or turn not in self.agents else turn
        )
        self.infos = self._infos()
        if self.render_mode == "human":
            self.render()

    def _infos(self) -> dict[str, dict[str, Any]]:
        views = self._table.views(0, len(self.possible_agents))
        masks = self.encoding.masks(views).astype(np.int8)
        running, true, depletion = map(np.ndarray.tolist, counts(views, self.encoding.counters)[:3])
        return {
            agent: {
                "action_mask": masks[place],
                "action": self._last_actions[agent][0],
                "illegal_action": self._last_actions[agent][1],
                "payout": self._payouts[agent],
                "running_count": running[place],
                "true_count": true[place],
                "depletion": depletion[place],
            }
            for place, agent in enumerate(self.possible_agents)
            if agent in self.agents
        }
