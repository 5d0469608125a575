"""Strategy charts: their cells, their indices, the lookup table that plays them, and HTML."""
