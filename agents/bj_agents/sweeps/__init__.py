"""Sweeps: many runs, trained in other processes or on Ray."""
