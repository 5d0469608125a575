"""Monte Carlo evaluation: a policy plays in the engine and receives the actual payouts."""
