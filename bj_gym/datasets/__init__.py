"""Datasets for offline RL and for training language models."""
