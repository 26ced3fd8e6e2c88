"""Chooses a release's documents from the catalog: first the cap on hosts, and then shares and budget together."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.releases.settings import BlendedSettings
from techpulse_curation.store import Frozen, Mask

OTHERS = "(others)"

_ROUNDS = 10
_TOP_UP_CANDIDATES = 100_000
_SLACK = 1e-3  # The solver's 99.9999 documents are 100.

Integers = NDArray[np.int64]


class Target(Frozen):
    signal: str
    value: str
    asked: float
    available: int
    """Documents or tokens, after the cap on hosts."""


class Supply(Frozen):
    available: int
    targets: list[Target]
    held_back: bool
    """Whether the shares keep the release smaller than the budget and the sources would allow."""


@dataclass(frozen=True)
class Choice:
    reasons: dict[str, Mask]
    """Why each row of the catalog is left out."""
    supply: Supply


def choose(catalog: pa.Table, recipe: BlendedSettings) -> Choice:
    orphaned = np.asarray(catalog["held_out"].is_null())
    drawn = np.argsort(catalog["draw"].to_numpy(), kind="stable")
    rows = drawn[~orphaned[drawn]]
    capped = np.zeros(catalog.num_rows, dtype=bool)
    if recipe.max_per_host:
        capped[rows] = _over_host_cap(catalog, rows, recipe.max_per_host, recipe)
        rows = rows[~capped[rows]]
    amounts = catalog["amount"].to_numpy()[rows]
    targets, memberships = _targets(catalog, rows, amounts, recipe)

    budget = min(recipe.budget or math.inf, amounts.sum())
    cells, members = _cells(memberships, len(targets))
    quotas = _cell_quotas(np.bincount(cells, amounts), members, targets, budget)
    held_back = bool(quotas.sum() + max(_SLACK, 1e-7 * budget) < budget)
    taken = _fill(amounts, cells, members, quotas, int(quotas.sum() + _SLACK) if held_back else int(budget))

    over_share, over_budget = np.zeros((2, catalog.num_rows), dtype=bool)
    over_share[rows] = ~taken & (held_back | (quotas[cells] < _SLACK))
    over_budget[rows] = ~taken & ~over_share[rows]
    reasons = {"source_gone": orphaned, "over_host_cap": capped, "over_share": over_share, "over_budget": over_budget}
    return Choice(reasons, Supply(available=int(amounts.sum()), targets=targets, held_back=held_back))


def _over_host_cap(catalog: pa.Table, rows: Integers, cap: int, recipe: BlendedSettings) -> Mask:
    """A host's places go by lot. Each round raises the odds of the shares that the last one left short."""
    hosts = catalog["host"].combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()[rows]
    amounts = catalog["amount"].to_numpy()[rows]
    targets, memberships = _targets(catalog, rows, amounts, recipe)
    asked = np.array([target.asked for target in targets]) + 1e-12
    lots, odds = np.arange(1.0, len(rows) + 1), np.ones(len(targets))
    over = np.zeros(len(rows), dtype=bool)
    for _ in range(_ROUNDS if targets else 1):
        winners = np.argsort(lots / odds[memberships].prod(axis=0), kind="stable")
        over[winners] = _running_totals(np.ones_like(amounts), hosts[winners]) > cap
        over &= hosts >= 0
        won = np.bincount(memberships.ravel(), np.tile(amounts * ~over, len(memberships)), len(targets))
        odds *= np.clip(asked * (amounts @ ~over) / (won + 0.5), 1 / 4, 4)
    return over


def _targets(
    catalog: pa.Table, rows: Integers, amounts: Integers, recipe: BlendedSettings
) -> tuple[list[Target], Integers]:
    """Also, for each signal and row, the number of the target that the row counts towards."""
    targets: list[Target] = []
    memberships = np.empty((len(recipe.shares), len(rows)), dtype=np.int64)
    for number, (signal, asked) in enumerate(recipe.shares.items()):
        codes = pc.index_in(catalog[signal], pa.array(list(asked))).fill_null(len(asked)).to_numpy()[rows]
        memberships[number] = codes + len(targets)
        shares = asked | {OTHERS: max(0, round(1 - sum(asked.values()), 5))}
        supplies = np.bincount(codes, amounts, len(shares))
        targets += [
            Target(signal=signal, value=value, asked=share, available=int(supply))
            for (value, share), supply in zip(shares.items(), supplies, strict=True)
        ]
    return targets, memberships


def _cells(memberships: Integers, target_count: int) -> tuple[Integers, NDArray[np.float64]]:
    """Each row's cell, and for each target, the cells that count towards it."""
    keys = target_count ** np.arange(len(memberships)) @ memberships
    _, examples, cells = np.unique(keys, return_index=True, return_inverse=True)
    members = np.zeros((target_count, len(examples)))
    members[memberships[:, examples], np.arange(len(examples))] = 1
    return cells, members


def _cell_quotas(supply: NDArray[Any], members: NDArray[Any], targets: list[Target], budget: float) -> NDArray[Any]:
    """A share that nothing can fill goes to the other shares of its signal, in proportion."""
    signals = np.array([target.signal for target in targets])
    asked = np.array([target.asked if target.available else 0 for target in targets])
    totals = np.array([asked[signals == signal].sum() for signal in signals])
    if not totals.any():
        return supply * (budget / max(supply.sum(), 1))

    from techpulse_curation.releases.mix import cell_targets

    return cell_targets(supply, members[totals > 0], asked[totals > 0] / totals[totals > 0], budget)


def _fill(amounts: Integers, cells: Integers, members: NDArray[Any], quotas: NDArray[Any], total: int) -> Mask:
    """Takes whole documents in the order drawn: each cell up to its quota, and then any that still fit."""
    taken = _running_totals(amounts, cells) <= quotas[cells] + _SLACK
    taken &= np.cumsum(amounts * taken) <= total
    used = np.bincount(cells, amounts * taken)
    room = (np.ceil(members @ quotas - _SLACK) - members @ used).tolist()
    left = total - int(used.sum())
    targets_of = [np.flatnonzero(column).tolist() for column in members.T]
    for row in np.flatnonzero(~taken & (amounts <= left) & (quotas[cells] >= _SLACK))[:_TOP_UP_CANDIDATES]:
        amount, targets = int(amounts[row]), targets_of[cells[row]]
        if amount <= left and all(amount <= room[target] for target in targets):
            taken[row] = True
            left -= amount
            for target in targets:
                room[target] -= amount
    return taken


def _running_totals(amounts: Integers, groups: NDArray[Any]) -> Integers:
    """For each row, the sum of its group up to and including it."""
    order = np.argsort(groups, kind="stable")
    totals = np.concatenate([[0], np.cumsum(amounts[order])])
    running = np.empty_like(amounts)
    running[order] = totals[1:] - totals[np.searchsorted(groups[order], groups[order])]
    return running
