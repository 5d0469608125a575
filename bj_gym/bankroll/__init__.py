"""Bankroll planning: a player's expected profit and risk at a table."""
