"""The exact solver. It implements the rules apart from the engine, so each checks the other."""
