"""Puts an audit together."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from techpulse_curation.core import Pipeline
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.core.pipeline import CHECKS
from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.lineage.audit.contingencies import Strictness, comparisons_in
from techpulse_curation.lineage.audit.gaps import GapSearch
from techpulse_curation.lineage.audit.group_file import read_groups
from techpulse_curation.lineage.audit.groupings import Grouping, in_other_languages
from techpulse_curation.lineage.audit.groups import HOST, LANGUAGE, GroupDefinition
from techpulse_curation.lineage.audit.makeups import makeups, size_of
from techpulse_curation.lineage.audit.population import Population, release_sources
from techpulse_curation.lineage.audit.results import Audit, GroupCount
from techpulse_curation.lineage.audit.significance import wilson
from techpulse_curation.lineage.corpus.look import Corpus, Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.snapshots import crawl_versions
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.pipelines import DEFAULT, RELEASES, crawl_keys, pipeline_asked, pipeline_keys, pipeline_named
from techpulse_curation.publish.screenings import screenings
from techpulse_curation.store import Storage

STRICTNESS = Strictness(false_alarms=0.01, fewest=5)

_USUAL_UNREAD = 0.1


def audit(
    store: Storage, crawl: str | None = None, release: str | None = None, groups: str | None = None,
    pipeline: str | None = None,
) -> Audit:  # fmt: skip
    """Without a crawl or a release, the store's only crawl."""
    if crawl and release:
        raise UserError("name a crawl or a release, not both")
    if pipeline and release:
        raise UserError("--pipeline goes with --crawl, since a release belongs to no pipeline")
    given = None if groups is None else read_groups(groups)
    corpus = Corpus(store)
    with corpus.readers, corpus.look() as look:
        if release:
            return audit_of(look, Scope.of_release(look.store, release), given)
        name = crawl or _only_crawl(store, pipeline)
        chosen = pipeline_asked(store, pipeline, name.partition("@")[0])
        return audit_of(look, Scope.of_crawl(look.store, name, chosen.name), given)


def audit_of(look: Look, scope: Scope, given: Sequence[GroupDefinition] | None = None) -> Audit:
    """A release answers for the rules of the crawls that it draws on, too."""
    _require_groups(scope.pipeline)
    crawls = _crawls_behind(look, scope) if scope.pipeline is RELEASES else {scope.key: scope}
    scopes = [scope, *(crawl for crawl in crawls.values() if crawl and crawl is not scope)]
    populations, searches, faults = zip(*(_prepared(look, each, given) for each in scopes), strict=True)
    population, warnings = populations[0], [*_doubts(look, scope, crawls), *chain(*faults)]
    if missing := _missing_column(population, scope):
        if given is not None:
            raise UserError(missing)
        warnings.append(missing)
    if (unread := in_other_languages(population.census)).sum() > _USUAL_UNREAD * len(unread):
        warnings.append(f"{unread.sum():,} documents are not in English, so the shipped terms were not sought in them")
    comparisons = sum(comparisons_in(each.contingencies, STRICTNESS) for each in searches)
    gaps = [gap for each in searches for gap in each.gaps(STRICTNESS, comparisons)]
    chains = {key: list(each.snapshot.manifests.values()) if each else [] for key, each in crawls.items()}
    before, after = look.recall("makeups", population.census.judges, lambda: makeups(population), size_of)
    return Audit(
        what="release" if scope.pipeline is RELEASES else "crawl",
        name=scope.name,
        as_of=scope.snapshot.last.origin.asset,
        before=before,
        after=after,
        screenings=screenings(look.store, chains, scope.snapshot.last.shards) if scope.pipeline.has_texts else {},
        mentions=[each for grouping in population.mentions for each in _counts(scope, searches[0], grouping)],
        keep_rates=[each for grouping in population.others for each in _counts(scope, searches[0], grouping)],
        gaps=sorted(gaps, key=lambda gap: (gap.asked_for, gap.p_value)),
        comparisons=comparisons,
        false_alarms=STRICTNESS.false_alarms,
        warnings=warnings,
    )


def ids_in_group(look: Look, scope: Scope, key: str, definition: str | None) -> pa.ChunkedArray:
    """For the browser's lists. A definition is that of a link."""
    try:
        own = (
            (GroupDefinition.model_validate_json(definition),)
            if definition
            else _remembered_groups(look.store, scope)[0]
        )
    except ValueError:
        raise UserError("that definition of a group is damaged; take the link from the audit again") from None
    _require_groups(scope.pipeline)
    population = Population.of(look, scope, own)
    groups = {each.key: each for each in population.groups}
    if key not in groups:
        raise UserError(f"there is no such group in {scope.name}; {suggestion(key, groups)}")
    return population.ids_of(groups[key])


def _require_groups(pipeline: Pipeline) -> None:
    if not pipeline.can_be_audited:
        raise UserError(f"the pipeline {pipeline.name} has neither texts nor facets, and so no groups to audit")


def _remembered_groups(store: Storage, scope: Scope) -> tuple[tuple[GroupDefinition, ...], list[str]]:
    """Those of the crawl's recipe, or why they cannot be had."""
    key = f"{scope.pipeline.key_prefix}{CHECKS}.groups"
    location = Crawl.load(store, scope.pipeline, scope.key).settings.get(key)
    try:
        return read_groups(location) if location else (), []
    except UserError as error:
        return (), [f"{key} of crawl {scope.key} is left out: {error}"]


def _prepared(
    look: Look, scope: Scope, given: Sequence[GroupDefinition] | None
) -> tuple[Population, GapSearch, list[str]]:
    """Groups that are given take the place of the recipe's."""
    remembered, faults = _remembered_groups(look.store, scope)
    own = remembered if given is None else given
    population = Population.of(look, scope, own)
    contingencies = list(population.contingencies(look, STRICTNESS.fewest))
    search = GapSearch(population.census, scope.name, contingencies, unshared=() if own == remembered else own)
    return population, search, faults if given is None else []


def _only_crawl(store: Storage, pipeline: str | None) -> str:
    if not (keys := pipeline_keys(store, pipeline_named(pipeline)) if pipeline else crawl_keys(store)):
        raise UserError(f"{store.files.location()} holds no crawl")
    if len(keys) > 1:
        raise UserError(f"name a crawl or a release to audit, as in --crawl {keys[-1]}")
    return keys[0]


def _crawls_behind(look: Look, release: Scope) -> dict[str, Scope | None]:
    """Each as it was when it was blended, if the store still has that version."""
    store, manifest = look.store, release.snapshot.last
    crawls: dict[str, Scope | None] = dict.fromkeys(name.rpartition("/")[2] for name in manifest.pinned_versions)
    for source in release_sources(store, manifest):
        if source.origin.asset == DEFAULT.assets[-1] and store.current(DEFAULT.assets[0], key := source.origin.crawl):
            crawls[key] = now = Scope.of_crawl(store, key, DEFAULT.name)
            if source.version not in now.snapshot.versions:
                numbers = [
                    number
                    for number, each in crawl_versions(store, DEFAULT, key).items()
                    if source.version in each.versions
                ]
                crawls[key] = Scope.of_crawl(store, f"{key}@{numbers[-1]}", DEFAULT.name) if numbers else now
    return crawls


def _doubts(look: Look, scope: Scope, crawls: Mapping[str, Scope | None]) -> Iterator[str]:
    statuses, last = Statuses(look.store, deep=False), scope.snapshot.last
    if scope.name == scope.key and (cause := statuses.cause(last)):
        yield f"{last.name} is stale ({cause}), and is audited as it is stored"
    for key, crawl in crawls.items() if scope.pipeline is RELEASES else ():
        if crawl is None:
            yield f"the store no longer has crawl {key}, so its rules are not audited"
        elif crawl.snapshot.last.version not in last.pinned_versions.values():
            yield f"the version of crawl {key} that was blended is gone, so the current one is audited"


def _missing_column(population: Population, scope: Scope) -> str | None:
    census = population.census
    ours = (HOST, LANGUAGE, *scope.pipeline.facets)
    empty = (name for name, labels in census.labels.items() if name not in ours and not labels.numbers)
    missing = next(empty, None) if len(census) else None
    return missing and f"a group goes by the column {missing}, and no document of {scope.name} has a value there"


def _counts(scope: Scope, search: GapSearch, grouping: Grouping) -> Iterator[GroupCount]:
    census = search.census
    fates, totals = census.fates, (int(grouping.known.sum()), int((grouping.known & census.kept).sum()))
    for members in grouping.groups:
        by_fate = np.bincount(census.fate_codes[members.rows], minlength=len(fates)).tolist()
        reasons, copies = Counter[str](), 0
        for fate, count in zip(fates, by_fate, strict=True):
            copies += count * fate.is_copy
            reasons.update(dict.fromkeys(fate.reasons, count) if count and not fate.is_copy else {})
        documents, kept, filters = len(members.rows), by_fate[0], search.link_filters(members)
        yield GroupCount(
            members.name,
            members.kind,
            documents,
            kept,
            copies,
            share_before=documents / totals[0] if totals[0] else None,
            share_after=kept / totals[1] if totals[1] else None,
            keep_rate=kept / documents if documents else None,
            interval=wilson(kept / documents, documents) if documents else None,
            reasons=dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0]))),
            path=scope.links.documents(**filters) if filters else None,
        )
