"""Tells a forecast or a difference in words."""

import json
from collections.abc import Iterable, Iterator

from techpulse_curation.cli.story import name_of, reason_lines
from techpulse_curation.lineage.diff import Difference
from techpulse_curation.lineage.whatif import Forecast
from techpulse_curation.store.rows import Row

_DOMAINS_SHOWN = 8


def forecast_lines(forecasts: dict[str, Forecast]) -> Iterator[str]:
    for asset, forecast in forecasts.items():
        yield f"{asset}: {', '.join(_changes(forecast.changes)) or 'no change'}"
        if forecast.needs_recomputing:
            yield f"  Stored signals cannot tell. This needs recomputing: {forecast.needs_recomputing}."
            continue
        yield f"  would keep {forecast.kept_after:,}, where it now keeps {forecast.kept_before:,}"
        if forecast.unjudged:
            yield f"  up to {forecast.unjudged:,} more would reach it, and only a run can judge those"
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in forecast.reasons.items())
        yield f"  newly dropped: {forecast.newly_dropped:,}" + (f" ({reasons})" if reasons else "")
        yield from _samples(forecast.dropped_samples, "")
        yield f"  newly kept: {forecast.newly_kept:,}"
        yield from _samples(forecast.kept_samples, "was ")


def difference_lines(difference: Difference) -> Iterator[str]:
    yield f"{difference.before} -> {difference.after}"
    causes = [*_changes(difference.recipe), *(f"{cause} changed" for cause in difference.other_causes)]
    yield from ("", "Recipe", *(f"  {line}" for line in causes or ["no change"]))
    yield from _table("Kept", _funnel(difference.funnel))
    yield from _table("Drops by reason", _reasons(difference))
    yield from _table("Domains seen, largest shifts", _domains(difference.domains.get("seen", {})))
    yield from _table("Domains kept, largest shifts", _domains(difference.domains.get("kept", {})))
    yield from _table("Kept by host, largest shifts", _hosts(difference.hosts))
    yield from _verdicts(difference.verdicts)


def version_lines(versions: list[Row]) -> Iterator[str]:
    for version in versions:
        changes = ", ".join([*_changes(version["recipe"]), *(f"{each} changed" for each in version["other_causes"])])
        yield f"{version['name']}  {version['kept']:>9,} kept by {version['as_of']:<10}  {changes}".rstrip()


def _changes(changes: Row) -> list[str]:
    return [f"{key} {json.dumps(each['before'])} -> {json.dumps(each['after'])}" for key, each in changes.items()]


def _samples(rows: list[Row], prefix: str) -> Iterator[str]:
    for row in rows:
        yield f"    {name_of(row)}"
        yield from (f"      {prefix}{line}" for line in reason_lines(row))


# A table's row is a label, and for each side a count and the whole that it is a share of.
_Side = tuple[int, int] | None
_Shift = tuple[str, _Side, _Side]


def _table(title: str, shifts: Iterable[_Shift]) -> Iterator[str]:
    rows = list(shifts)
    if not rows:
        return
    width = max(len(title), 32, *(len(label) + 2 for label, _, _ in rows))
    yield from ("", f"{title:<{width}}{'before':>18}{'after':>18}{'change':>10}")
    for label, before, after in rows:
        change = f"{after[0] - before[0]:+,}" if before and after and before[0] != after[0] else ""
        yield f"  {label:<{width - 2}}{_cell(before):>18}{_cell(after):>18}{change:>10}".rstrip()


def _cell(side: _Side) -> str:
    return "-" if side is None else f"{side[0]:,} {f'{side[0] / side[1]:.1%}' if side[1] else '':>6}"


def _funnel(funnel: Row) -> Iterator[_Shift]:
    for asset, sides in funnel.items():
        before, after = (each and (each["documents_out"], each["documents_in"]) for each in sides.values())
        yield asset, before, after


def _reasons(difference: Difference) -> Iterator[_Shift]:
    for asset, reasons in difference.reasons.items():
        wholes = [each["documents_in"] for each in difference.funnel[asset].values()]
        yield from _moved({f"{asset}: {reason}": counts for reason, counts in reasons.items()}, *wholes)


def _domains(domains: Row) -> list[_Shift]:
    wholes = (sum(each[side] for each in domains.values()) for side in ("before", "after"))
    return _moved(domains, *wholes)[:_DOMAINS_SHOWN]


def _moved(shifts: Row, whole_before: int, whole_after: int) -> list[_Shift]:
    return [
        (label, (each["before"], whole_before), (each["after"], whole_after))
        for label, each in shifts.items()
        if each["before"] != each["after"]
    ]


def _hosts(hosts: Row) -> Iterator[_Shift]:
    for host, sides in hosts.items():
        before, after = ((each["kept"], each["documents"]) for each in sides.values())
        yield host[:60], before, after


def _verdicts(verdicts: Row) -> Iterator[str]:
    yield from ("", f"Of {verdicts['on_both_sides']:,} documents on both sides, as far as {verdicts['as_of']}")
    yield f"  newly dropped: {verdicts['newly_dropped']:,}"
    yield from _samples(verdicts["dropped_samples"], "")
    yield f"  newly kept: {verdicts['newly_kept']:,}"
    yield from _samples(verdicts["kept_samples"], "was ")
