"""One screen for each step of a visit."""
