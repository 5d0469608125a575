"""The game engine: compiled functions that deal, play and settle rounds on `Table` records."""
