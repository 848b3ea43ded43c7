"""Qt views. No other package imports Qt."""
