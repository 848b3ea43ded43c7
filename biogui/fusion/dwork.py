"""The chains MC1, MC2 and MC3 of Dwork, Kumar, Naor and Sivakumar (2001). Their MC4 is built on pairwise votes.

Each function takes `ranks` (lists x people, NaN if unlisted) and returns the transition matrix without teleport.
Only the lists that contain the current state take part in its step.
"""

import numpy as np

from biogui.fusion.votes import Floats


def build_mc1_transitions(ranks: Floats) -> Floats:
    """Step to a uniform draw from the multiset of people whom some list ranks at least as high."""
    counts = sum(row[None, :] <= row[:, None] for row in ranks)
    return counts / np.sum(counts, axis=1, keepdims=True)


def build_mc2_transitions(ranks: Floats) -> Floats:
    """Draw a list, then step to a uniform draw from the people whom it ranks at least as high."""
    masks = (row[None, :] <= row[:, None] for row in ranks)
    return sum(mask / np.maximum(mask.sum(1, keepdims=True), 1) for mask in masks) / _count_lists(ranks)


def build_mc3_transitions(ranks: Floats) -> Floats:
    """Draw a list and one of its people. Step there if the list ranks them higher, and otherwise stay."""
    moves = sum((row[None, :] < row[:, None]) / np.isfinite(row).sum() for row in ranks) / _count_lists(ranks)
    return moves + np.diag(1 - moves.sum(1))


def _count_lists(ranks: Floats) -> Floats:
    return np.isfinite(ranks).sum(0, np.float64)[:, None]
