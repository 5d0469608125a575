"""What a player's money can expect at a table."""
