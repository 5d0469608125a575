"""Figures through whole shoes, from sampled rounds that are solved."""
