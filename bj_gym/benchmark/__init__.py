"""The benchmark: scoring a policy on a task, and the published baselines."""
