"""Markov chains whose states are candidates, with transitions from the loser of a pair to its winner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from biogui.errors import BioguiError
from biogui.fusion.votes import Floats
from biogui.messages import _

DEFAULT_TELEPORT = 0.15
"""PageRank's customary value. Any positive value keeps a Condorcet winner first."""

MIN_TELEPORT = 0.001
"""Below this, differences between the stationary probabilities of long lists are lost to rounding."""


class MarkovChain(NamedTuple):
    """States are in the order of `votes.collect_candidates`."""

    transitions: Floats
    """`[a, b]`: the probability of a step from a to b, including teleport."""
    edges: NDArray[np.bool_]
    """`[a, b]`: the lists favor a step from a to b."""


def validate_teleport(teleport: float) -> None:
    if not MIN_TELEPORT <= teleport <= 1:
        message = _("The teleport must be between {minimum} and 1, not {teleport}.")
        raise BioguiError(message.format(minimum=MIN_TELEPORT, teleport=teleport))


def add_teleport(transitions: Floats, teleport: float) -> Floats:
    """Mix `transitions` with a uniform jump of probability `teleport`, which makes the chain ergodic."""
    return (1 - teleport) * transitions + teleport / len(transitions)


def solve_chain(transitions: Floats, teleport: float) -> Floats:
    """Return the stationary distribution of `add_teleport(transitions, teleport)`."""
    validate_teleport(teleport)
    count = len(transitions)
    balance = np.eye(count) - (1 - teleport) * transitions.T
    return np.linalg.solve(balance, np.full(count, teleport / count)).astype(np.float64, copy=False)


def compute_stationary_distribution(beats: NDArray[np.bool_], teleport: float = DEFAULT_TELEPORT) -> Floats:
    """Solve MC4's balance equations directly from `beats`, which is faster than `solve_chain`."""
    validate_teleport(teleport)
    state_count = len(beats)
    balance = beats * (teleport - 1.0)
    balance.flat[:: state_count + 1] = state_count * teleport - balance.sum(0)
    return np.linalg.solve(balance, np.full(state_count, teleport)).astype(np.float64, copy=False)


def build_transition_matrix(beats: NDArray[np.bool_], teleport: float = DEFAULT_TELEPORT) -> Floats:
    """Return MC4's transitions: from a, draw b uniformly, and step there if `beats[b, a]`."""
    return add_teleport(_add_self_transitions(beats.T.astype(np.float64)), teleport)


def build_evidence_transition_matrix(evidence: Floats) -> Floats:
    """Accept a uniform proposal b from a with probability W(b) / (W(a) + W(b)), where W = exp(`evidence`)."""
    return _add_self_transitions(0.5 + 0.5 * np.tanh((evidence - evidence[:, None]) / 2))


def compute_evidence_distribution(evidence: Floats) -> Floats:
    """Return the evidence chain's stationary distribution. The chain is reversible, so this is W normalized."""
    ratios = np.exp(evidence - evidence.max())
    return ratios / ratios.sum()


def iterate_distribution(transitions: Floats, tolerance: float = 1e-3, max_steps: int = 400) -> list[Floats]:
    """Return the distribution after each step from a uniform start, until the L1 change is below `tolerance`."""
    distributions: list[Floats] = [np.full(len(transitions), 1 / len(transitions))]
    while len(distributions) <= max_steps:
        distributions.append(distributions[-1] @ transitions)
        if np.abs(distributions[-1] - distributions[-2]).sum() < tolerance:
            break
    return distributions


def _add_self_transitions(acceptance: Floats) -> Floats:
    transitions = acceptance / len(acceptance)
    return transitions + np.diag(1 - transitions.sum(1))
