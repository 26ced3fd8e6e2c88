"""How much to take from each cell, a cell being one combination of domain, quality and source.

Shares that cross each other make this a linear programme. `members` has a row for each share and a column for each
cell, with a 1 where the cell counts towards the share.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

Floats = NDArray[np.float64]

_SCALE = 1e6  # The solver's tolerances are absolute.
_STEPS = 50


def cell_targets(supply: Floats, members: Floats, shares: Floats, budget: float) -> Floats:
    """The largest mix within the budget that is as near to the shares as any can be."""
    unit = supply.sum() / _SCALE
    largest = _largest(supply / unit, members, shares, _least_error(members, shares))
    within_budget = largest * min(1, budget / unit / largest.sum())
    return np.asarray(_evened(within_budget, supply / unit, members) * unit)


def _least_error(members: Floats, shares: Floats) -> float:
    """Zero, unless the shares contradict each other, as when all of one source is of one quality."""
    cells, errors = _masks(members)
    result = linprog(errors, _error_bounds(members, shares), np.zeros(2 * len(shares)), [cells], [1])
    return float(result.fun)


def _largest(supply: Floats, members: Floats, shares: Floats, error: float) -> Floats:
    cells, errors = _masks(members)
    limits = np.vstack([_error_bounds(members, shares), errors - (error + 1e-9) * cells])
    bounds: list[Any] = [(0, each) for each in supply] + [(0, None)] * len(shares)
    return np.asarray(linprog(-cells, limits, np.zeros(len(limits)), bounds=bounds).x[: len(supply)])


def _evened(mix: Floats, supply: Floats, members: Floats) -> Floats:
    """The same shares, from cells that are drawn on at rates as equal as those allow.

    Each cell is offered in slices of rising cost, so the solver takes a little from all before much from one.
    """
    slices = np.linspace(0, 1, _STEPS + 1) ** 2  # Finer at low rates, where a small budget lies.
    sizes = np.outer(supply, np.diff(slices)).ravel()
    totals = sparse.kron(members, np.ones((1, _STEPS)), format="csr")
    costs = np.tile(slices[1:], len(supply))
    result = linprog(costs, A_eq=totals, b_eq=members @ mix, bounds=np.stack([np.zeros_like(sizes), sizes], axis=1))
    return np.asarray(result.x.reshape(-1, _STEPS).sum(axis=1)) if result.success else mix


def _masks(members: Floats) -> tuple[Floats, Floats]:
    """The variables are an amount for each cell, and then an error for each share."""
    cells = np.repeat([1.0, 0.0], members.shape[::-1])
    return cells, 1 - cells


def _error_bounds(members: Floats, shares: Floats) -> Floats:
    excess, identity = members - shares[:, None], np.eye(len(shares))
    return np.block([[excess, -identity], [-excess, -identity]])
