"""Marking a class's submissions."""
