"""For each release: what it stored in tests/data, and how its figures are computed."""
