"""Adapters for Stable-Baselines3 models, and checks that their inputs can be reproduced."""
