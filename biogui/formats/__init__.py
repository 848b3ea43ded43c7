"""Readers that turn bytes into values: images, tables, and rank and score files."""
