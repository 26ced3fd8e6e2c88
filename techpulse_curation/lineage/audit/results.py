"""An audit, and the words in which a terminal shows it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from textwrap import wrap

from techpulse_curation.core import Pipeline
from techpulse_curation.lineage.audit.gaps import Gap
from techpulse_curation.lineage.links import browser_url
from techpulse_curation.lineage.results import Result, table_lines
from techpulse_curation.pipelines import pipeline_of
from techpulse_curation.publish.datasheet import SCREENED_FOR, concentration_sentence, length_sentence
from techpulse_curation.publish.makeup import FACETS, OTHER, UNKNOWN, Makeup
from techpulse_curation.publish.screenings import Screening
from techpulse_curation.store import Row

LIMITS = (
    "This audit measures mentions in texts, and the suffixes of hosts. It infers nothing about any person: a text that "
    "mentions a group need not be by it, for it or fair to it, and a suffix says where a name was registered.",
    "Term lists cannot see who wrote a text, a dialect, a tone, a name that stands for a group, or a group that they "
    "do not list, and they take some words in the wrong sense. The shipped lists are model-written, and are sought "
    "only in English texts.",
    "A gap is a reason to read the documents, and no proof that a rule is unfair. No gap is no proof of fairness, "
    "above all for a small group.",
)

_OF_CAPTIONS = (
    "This audit reads captions, and looks at no {noun}: it cannot tell who or what one shows. A {noun} without a "
    "caption is in no group of mentions, and captions are taken to be in English."
)

_ROWS, _GAPS, _HOSTS_IN_JSON, _WIDTH = 10, 20, 100, 110


@dataclass(frozen=True)
class GroupCount:
    group: str
    kind: str
    documents: int
    kept: int
    copies: int
    """Dropped, with their text still there in a survivor."""
    share_before: float | None
    share_after: float | None
    keep_rate: float | None
    interval: tuple[float, float] | None
    """Of the keep rate, at 95%."""
    reasons: Mapping[str, int]
    path: str | None
    """Of the browser's list."""


@dataclass(frozen=True, kw_only=True)
class Audit(Result):
    what: str
    """`crawl` or `release`."""
    name: str
    as_of: str
    """The asset whose documents count as kept."""
    before: Makeup
    after: Makeup
    screenings: Mapping[str, Screening]
    mentions: Sequence[GroupCount]
    keep_rates: Sequence[GroupCount]
    gaps: Sequence[Gap]
    """Only those beyond chance, with the strongest evidence first."""
    comparisons: int
    false_alarms: float

    @property
    def noun(self) -> str:
        return self._pipeline.noun

    @property
    def facets(self) -> Sequence[str]:
        """Those of the datasheet. Other media have no languages, dates or topics."""
        return FACETS if self._pipeline.has_texts else ("sources", "hosts", "licences")

    @property
    def limits(self) -> Sequence[str]:
        return LIMITS if self._pipeline.has_texts else (_OF_CAPTIONS.format(noun=self.noun), *LIMITS)

    def summary(self, makeup: Makeup) -> str:
        if self._pipeline.has_texts:
            return f"{concentration_sentence(makeup)} {length_sentence(makeup)}"
        return concentration_sentence(makeup).replace("document", self.noun)

    @property
    def _pipeline(self) -> Pipeline:
        return pipeline_of(self.as_of)

    @property
    def verdict(self) -> str:
        if not self.comparisons:
            return f"Too few {self.noun}s were dropped from any group to compare a rule's rates."
        count = len(self.gaps)
        return (
            f"{count or 'No'} gap{'s' * (count > 1)} beyond chance in {self.comparisons:,} "
            f"comparison{'s' * (self.comparisons > 1)} of a rule and a group. "
            f"Chance alone would give one in at most {self.false_alarms:.0%} of audits."
        )

    def breakdown(self, facet: str, most: int = _ROWS) -> list[Row]:
        """The values that are commonest on either side, so that one which was wiped out still shows."""
        sides = (self.before, self.after)
        values = dict.fromkeys(value for side in sides for value in side.commonest(facet, most))
        before, after = (side.among(facet, [each for each in values if each not in (OTHER, UNKNOWN)]) for side in sides)
        return [
            {"value": value, "before": before.get(value, 0), "after": after.get(value, 0)} for value in before | after
        ]

    def as_json(self) -> Row:
        sides = {"before": self.before.as_json(_HOSTS_IN_JSON), "after": self.after.as_json(_HOSTS_IN_JSON)}
        return {
            self.what: self.name,
            "as_of": self.as_of,
            "gaps": list(map(_linked, self.gaps)),
            "comparisons": self.comparisons,
            "mentions": list(map(_linked, self.mentions)),
            "keep_rates": list(map(_linked, self.keep_rates)),
            "datasheet": sides | {name: each.as_json() for name, each in self.screenings.items()},
            "limits": list(self.limits),
        }

    def lines(self) -> Iterator[str]:
        title, came, kept = f"{self.what.capitalize()} {self.name}", self.before.documents, self.after.documents
        yield f"{title}: {came:,} {self.noun}s came in, and {self.as_of} has {kept:,}."
        mention = "that mention" if self._pipeline.has_texts else "whose captions mention"
        for heading, lines in (
            ("Datasheet", self._datasheet()),
            (f"{self.noun.capitalize()}s {mention} a group", self._mentions()),
            ("Keep rates", self._keep_rates()),
            ("Gaps", self._gaps()),
            ("Limits", (line for each in self.limits for line in _wrapped(each))),
        ):
            yield from ("", heading, *lines)

    def _datasheet(self) -> Iterator[str]:
        rows = ((facet, *each) for facet in self.facets for each in enumerate(self.breakdown(facet)))
        yield from table_lines([{"by": " " if number else facet} | row for facet, number, row in rows])
        for side, makeup in (("Before", self.before), ("After", self.after)):
            yield from _wrapped(f"{side}: {self.summary(makeup)}")
        for name, each in self.screenings.items():
            yield from _wrapped(f"{SCREENED_FOR[name]}: {each}.")

    def _mentions(self) -> Iterator[str]:
        rows = [
            {"kind": " " if number else kind, "group": each.group, "before": each.documents, "share": each.share_before}
            | {"after": each.kept, "share ": each.share_after, "kept": each.keep_rate}
            for kind, alike in groupby(self.mentions, lambda each: each.kind)
            for number, each in enumerate(each for each in alike if each.documents)
        ]
        yield from table_lines(rows)
        if unmentioned := [each.group for each in self.mentions if not each.documents]:
            yield from _wrapped(f"Not mentioned: {'; '.join(unmentioned)}.")

    def _keep_rates(self) -> Iterator[str]:
        rows = []
        for kind, alike in groupby(self.keep_rates, lambda each: each.kind):
            counts = list(alike)
            rows += [
                {"by": " " if number else kind, "group": each.group, "before": each.documents, "after": each.kept}
                | {"kept": each.keep_rate, "95% interval": each.interval and "{:.0%} to {:.0%}".format(*each.interval)}
                | {"copies": each.copies, "commonest other reason": next(iter(each.reasons), "-")}
                for number, each in enumerate(counts[:_GAPS])
            ]
        yield from table_lines(rows) if rows else ["  No document has a country's suffix or a known language."]
        if len(rows) < len(self.keep_rates):
            yield f"  and {len(self.keep_rates) - len(rows):,} smaller groups, which --json has"

    def _gaps(self) -> Iterator[str]:
        yield from _wrapped(self.verdict)
        for gap in self.gaps[:_GAPS]:
            where = gap.asset if gap.crawl == self.name else f"{gap.asset} of {gap.crawl}"
            yield from ("", *_wrapped(f"In {where}, {gap}."), *_wrapped(_evidence(gap), 4))
            yield f"    {browser_url()}{gap.path}" if gap.path else "    For a link, name the file in checks.groups."
        if len(self.gaps) > _GAPS:
            yield from ("", f"  and {len(self.gaps) - _GAPS:,} more, which --json has")


def _wrapped(text: str, indent: int = 2) -> list[str]:
    return wrap(text, _WIDTH, initial_indent=" " * indent, subsequent_indent=" " * indent, break_on_hyphens=False)


def _evidence(gap: Gap) -> str:
    low, high = (100 * each for each in gap.interval)
    sentences = [f"That is {100 * (gap.rate - gap.other_rate):.1f} points more (95% interval {low:.1f} to {high:.1f})."]
    sentences += ["The recipe asks for this."] * gap.asked_for
    sentences += [f"They are from {gap.hosts:,} host{'s' * (gap.hosts > 1)}."] * bool(gap.hosts)
    sentences += [f"Commonest terms: {', '.join(gap.terms)}."] * bool(gap.terms)
    return " ".join(sentences + [f"Some also fail {', '.join(gap.also_failed)}."] * bool(gap.also_failed))


def _linked(each: Gap | GroupCount) -> Row:
    fields = asdict(each)
    del fields["path"]
    return fields | {"link": each.path and browser_url() + each.path}
