"""A run: its settings, its folder, the loop that trains it and the agent that it gives."""
