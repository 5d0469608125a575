"""Strategy charts: their cells, the lookup table that plays one, chart files and HTML."""
