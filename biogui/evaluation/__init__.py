"""Evaluation of matchers and fusion methods on labelled data."""
