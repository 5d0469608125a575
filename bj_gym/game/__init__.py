"""What defines the game: cards, actions, rules, counts, bets, what a player sees, and tasks."""
