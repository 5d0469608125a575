"""All that is parsed: charts, ramps, lists of indices, Q tables and replies."""
