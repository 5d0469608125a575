"""Exact evaluation of memoryless policies, computed by the solver without sampling."""
