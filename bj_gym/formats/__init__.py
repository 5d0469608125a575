"""Parsers for charts, bet ramps, lists of indices, Q tables and language models' replies."""
