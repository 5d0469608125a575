"""Strategy charts, count indices and bet ramps, all computed from the solver."""
