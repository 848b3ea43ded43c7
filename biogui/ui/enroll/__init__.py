"""The enrollment wizard."""
