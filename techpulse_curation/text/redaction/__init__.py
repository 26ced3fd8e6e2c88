"""Replaces personal data and secrets with placeholders, and counts them by kind."""

from collections import Counter

from techpulse_curation.text.redaction.spans import find_spans, with_placeholders
from techpulse_curation.text.redaction_kinds import Kind


def redact(text: str) -> tuple[str, Counter[Kind]]:
    return with_placeholders(text, find_spans(text))
