"""Identify people who consent by face, ear and iris."""
