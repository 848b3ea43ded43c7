"""Rank-level and score-level fusion, calibration and the decision. Independent of images."""
