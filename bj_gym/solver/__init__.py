"""Exact values. The solver reads the rules for itself, so agreeing with the engine is evidence."""
