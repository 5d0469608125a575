"""Figures that the solver gives with no sampling, for a policy without a memory."""
