"""Thin adapters from the engine to Gymnasium and PettingZoo."""
