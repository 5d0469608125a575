"""Draws docs/regret.png from the run folders named on the command line."""

import sys

import bj_agents
from bj_gym import grade
from bj_gym.report.plots import curves_by_settings, regret_curves

runs = [(agent.name, agent.training) for agent in map(bj_agents.load, sys.argv[1:])]
regret_curves(curves_by_settings(runs), grade("basic").regret).savefig("docs/regret.png", dpi=120)
