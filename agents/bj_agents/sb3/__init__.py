"""The adapters to Stable-Baselines3: vector envs, the training loop and a callback."""
