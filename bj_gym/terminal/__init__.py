"""The two playable games: `solo` (1989) and `johann` (1990)."""
