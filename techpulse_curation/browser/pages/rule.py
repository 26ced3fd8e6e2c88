"""A signal's distribution, with thresholds to move."""

from typing import Any, get_args

from flask import Blueprint, render_template, request

from techpulse_curation.browser.site import looking, named_scope, parameter
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.corpus.filters import Filters
from techpulse_curation.lineage.corpus.listing import Listing
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.corpus.thresholds import NO_BOUND, Side, Thresholds, Typed
from techpulse_curation.lineage.report import breakdowns
from techpulse_curation.lineage.report.histograms import histograms
from techpulse_curation.store import Row

pages = Blueprint("rule", __name__)

_SHOWN = 3


@pages.get("/rule")
@looking
def rule(look: Look) -> tuple[str, int]:
    scope = named_scope(look)
    if not (typed_signal := parameter("signal")) or scope.name != scope.key:
        raise UserError("a rule's page needs a signal of a current version; a crawl's page links to each")
    signal, (manifest, *_) = scope.declaring("signal", typed_signal, parameter("asset"))
    look.load(asset := manifest.origin.asset, manifest)
    if (is_number := look.signals(asset).get(signal)) is None:
        raise UserError(f"no document of {scope.name} has the signal {signal}; its step may be off")
    thresholds = Thresholds.of(manifest, signal, is_number)
    typed: Typed = {side: request.args.getlist(side) for side in get_args(Side) if side in request.args}
    charts = look.recall(("chart", signal), [manifest], lambda: histograms(look, [manifest], [signal]))
    found: dict[str, Any] = {"wanted": thresholds.wanted({}), "trial": None, "flips": {}, "mistake": None}
    try:
        found["wanted"] = thresholds.wanted(typed)
        found["trial"] = trial = thresholds.tried(look, typed)
        if trial and not trial.forecast.needs_recomputing:
            tried = {side: _spelt(side, value) for side, value in found["wanted"].items()}
            found["flips"] = {
                flip: _samples(look, scope, asset=asset, rule=signal, **tried, flip=flip, signal=signal, sort="random")
                for flip, count in (("dropped", trial.forecast.newly_dropped), ("kept", trial.forecast.newly_kept))
                if count
            }
    except UserError as error:
        if error.__cause__:
            raise
        found["mistake"] = str(error)
    page = render_template(
        "rule.html",
        **found,
        scope=scope,
        asset=asset,
        signal=signal,
        bounds=thresholds.bounds,
        is_whole=look.is_whole(manifest, signal),
        chart=charts[0] if charts else None,
        values=[] if is_number else breakdowns.values(look, asset, signal),
        edge=_edge(look, scope, asset, signal, thresholds, found["wanted"]) if charts else None,
    )
    return page, 400 if found["mistake"] else 200


def _spelt(side: Side, value: Any) -> Any:
    if side == "keep":
        return (tuple(filter(None, value)) if isinstance(value, list) else value and (value,)) or (NO_BOUND,)
    return NO_BOUND if value is None else str(value)


def _samples(look: Look, scope: Scope, **stated: Any) -> Row:
    listing = Listing.of(look, scope, filters := Filters(**stated))
    link = scope.links.documents(**filters.stated())
    return {
        "total": len(listing),
        "documents": listing.slice(0, _SHOWN * (2 if scope.pipeline.picture else 1)),
        "link": link,
    }


def _edge(
    look: Look, scope: Scope, asset: str, signal: str, thresholds: Thresholds, wanted: dict[Side, Any]
) -> Row | None:
    """The documents nearest to the threshold that was moved, or else to the first that there is."""
    sides = [side for side, value in wanted.items() if isinstance(value, int | float)]
    if not sides:
        return None
    side = next((each for each in sides if wanted[each] != thresholds.bounds[each].value), sides[0])
    bound, view = wanted[side], {"asset": asset, "signal": signal, "sort": signal}
    under, over = ("below", "at_least") if side == "min" else ("at_most", "above")
    lower = _samples(look, scope, **view, **{under: bound}, order="descending")
    upper = _samples(look, scope, **view, **{over: bound})
    return {"side": side, "bound": bound, "under": lower, "over": upper}
