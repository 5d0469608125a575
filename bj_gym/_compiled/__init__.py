"""Compiling with numba: decorators, the disk cache, and the record types of compiled code."""
