"""Observations: one table of features, from which the vector, dict and discrete forms are built."""
