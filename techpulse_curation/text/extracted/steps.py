"""The steps of `extracted`. Each imports its parser, kernel or model only when it runs, since those load slowly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch, Measure, Reason, Section, Step, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.engine.isolation import UNREADABLE, Isolated, StepFailure
from techpulse_curation.errors import UserError
from techpulse_curation.hosts import could_exist, host_of, is_within, looks_like_a_file
from techpulse_curation.models import fasttext_model
from techpulse_curation.store import Rule
from techpulse_curation.store.buffers import one_array, replaced
from techpulse_curation.text.extracted.cleaning import MAY_NEED_CLEANING, clean
from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.settings import LanguageSettings, OptOutSettings, TemplateSettings
from techpulse_curation.text.schema import TEXT


class RefuseOptOuts(Step[OptOutSettings]):
    """Drops the pages of blocked hosts, and those that refuse AI training."""

    reasons = terms(
        blocked_host=Reason("Its host is blocked, or lies under one that is.", "blocked_hosts"),
        opt_out=Reason("An HTTP header or a meta tag refuses its use for training.", "opt_out"),
    )

    def rehearse(self) -> None:
        # Not in the settings' own validation, which a stored crawl with this mistake must still pass.
        for host in self.settings.blocked_hosts:
            if Path(host).is_file() or (looks_like_a_file(host) and not could_exist(host)):  # `gov.md` is a host.
                raise UserError(
                    f"extracted.blocked_hosts takes hosts, as in [example.com], and {host} looks like a file"
                )

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        self.job.rehearse()
        return super().plan(work, tasks)

    def apply(self, batch: Batch) -> Batch:
        blocked, faults = frozenset(self.settings.blocked_hosts), {}
        for row, (url, headers) in enumerate(
            zip(*batch.documents.select(["url", "headers"]).to_pydict().values(), strict=True)
        ):
            if blocked and is_within(host_of(url), blocked):
                faults[row] = "blocked_host", f"{host_of(url)} is blocked"
            elif self.settings.opt_out and (refusal := find_opt_out(headers or ())):
                faults[row] = "opt_out", f"an HTTP header says {refusal}"
        return _refusing(batch, faults)


class MainText(Step[OptOutSettings]):
    """Finds each page's main text, its title and its date."""

    revision = 3
    libraries = ("selectolax",)
    schema = TEXT
    screens_takedowns = True

    def models(self) -> dict[str, str]:
        return {"blocks": sha256((Path(__file__).parent / "page" / "classifier.npz").read_bytes()).hexdigest()[:20]}

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        from techpulse_curation.text.extracted.page.reading import read_page

        return [then(task, partial(self._read, Isolated("the parser", read_page))) for task in tasks]

    def _read(self, parser: Isolated, batch: Batch) -> Batch:
        raw, faults = batch.documents, {}
        is_page = np.asarray(raw["html"].is_valid()) & ~batch.dropped
        pages = raw["html"].cast(pa.binary())  # The parser reads UTF-8.
        found: dict[str, list[str | None]] = {
            name: [None] * len(batch) for name in ("text", "title", "date", "canonical_url")
        }
        for row in np.flatnonzero(is_page).tolist():
            url = raw["url"][row].as_py()
            try:
                page = parser(pages[row].as_py(), url)
            except StepFailure as failure:
                faults[row] = failure.fault
                continue
            if page.unreadable:
                faults[row] = UNREADABLE, page.unreadable
            elif self.settings.opt_out and page.opt_out:
                faults[row] = "opt_out", f"a meta tag says {page.opt_out}"
            else:
                found["text"][row], found["date"][row] = page.text, page.date
                found["title"][row] = page.title and clean(page.title, from_html=False)[0]
                found["canonical_url"][row] = page.canonical_url and _absolute(page.canonical_url, url)
        text, *others = (pa.array(values, pa.string()) for values in found.values())
        columns = {name: pc.coalesce(raw[name], each) for name, each in zip(list(found)[1:], others, strict=True)}
        batch = replace(batch, documents=raw.drop_columns(["html", "headers"]))
        return _refusing(
            batch.adding(columns | {"text": pc.coalesce(text, raw["text"], ""), "from_html": is_page}), faults
        )


class Repair(Step[Section]):
    """Repairs broken Unicode and line ends."""

    libraries = ("ftfy",)
    edits = terms(unicode="Lines that were repaired.", newlines="Line ends that were changed or removed.")

    def apply(self, batch: Batch) -> Batch:
        texts, from_html = one_array(batch.documents["text"]), batch.documents["from_html"].to_pylist()
        suspects = np.flatnonzero(pc.match_substring_regex(texts, MAY_NEED_CLEANING)).tolist()
        results = Isolated("cleaning", clean).map([(texts[row].as_py(), from_html[row]) for row in suspects])
        edits = {name: np.zeros(len(batch), dtype=np.int64) for name in self.edits}
        faults, repaired = {}, []
        for row, result in zip(suspects, results, strict=True):
            if isinstance(result, StepFailure):
                faults[row] = result.fault
            elif result[1].total():
                repaired.append(result[0])
                for name in edits:
                    edits[name][row] = result[1][name]
        return _refusing(
            batch.adding({"text": replaced(texts, np.any([*edits.values()], axis=0), repaired)}, edits=edits), faults
        )


class RemoveTemplates(Step[TemplateSettings]):
    """Removes what recurs on many pages of one host."""

    switch = "remove_templates"
    compares_documents = True
    edits = terms(template="Words that were removed as part of the site's template.")

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        from techpulse_curation.text.extracted.templates.census import find_templates, without_templates

        tasks, templates = find_templates(work, tasks)
        return [then(task, partial(without_templates, self.store, templates)) for task in tasks] if templates else tasks


class Language(Measure[LanguageSettings]):
    """Keeps the wanted languages."""

    signals = terms(
        language="The code of the text's language, or null if it has too little prose to tell.",
        language_score="fastText's probability for that language, or the share of the text that CLD2 finds in it.",
    )
    reasons = terms(
        language=Reason("It is not in a wanted language, or not clearly so.", "languages", "min_language_score"),
        no_text=Reason("Nothing but white space is left of it."),
    )

    def models(self) -> dict[str, str]:
        location = self.settings.language_model
        return {"language": fasttext_model.revision(location) if location else f"pycld2 {version('pycld2')}"}

    def rehearse(self) -> None:
        if self.settings.language_model:
            fasttext_model.load(self.settings.language_model)

    def rules(self) -> Sequence[Rule]:
        languages = self.settings.languages
        return [Rule("language", "language", one_of=languages), *super().rules()] if languages else []

    @classmethod
    def threshold_keys(cls, settings: Any) -> set[str]:
        return {"languages", "min_language_score"}

    def apply(self, batch: Batch) -> Batch:
        from techpulse_curation.text.extracted.language import identify, language_model

        texts, model = batch.documents["text"].to_pylist(), language_model(self.settings.language_model)
        guesses = [identify(text, model) for text in texts]
        languages = pa.array([guess.language for guess in guesses], pa.string())
        return batch.adding(
            {"language": languages},
            signals={
                "language": languages,
                "language_score": pa.array([guess.score for guess in guesses], pa.float64()),
            },
            reasons={"no_text": np.array([not text or text.isspace() for text in texts]) & ~batch.dropped},
        )


def _refusing(batch: Batch, faults: Mapping[int, tuple[str, str]]) -> Batch:
    """These documents lose their text too, so that nothing is learnt from it."""
    texts = replaced(
        one_array(batch.documents["text"]), np.isin(np.arange(len(batch)), list(faults)), [""] * len(faults)
    )
    return batch.adding({"text": texts}).dropping(faults)


def _absolute(address: str, base: str | None) -> str | None:
    try:
        address = urljoin(base or "", address)
    except ValueError:
        return None
    return address if address.lower().startswith(("http://", "https://")) else None
