"""The two playable games, of 1989 and 1990, and the drills."""
