"""Playing a policy in the engine, for real payouts."""
