"""Stable-Baselines3 models as policies, and the checks on what they read."""
