"""Synthetic subjects rendered from a seed, for running the program without real biometric data."""
