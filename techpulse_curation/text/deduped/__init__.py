"""The steps of `deduped`. Each search looks among the documents that those before it have left."""

from techpulse_curation.text.deduped.copies import ExactCopies, KeepSurvivors, NearCopies
from techpulse_curation.text.deduped.meaning import SemanticCopies
from techpulse_curation.text.deduped.passages import RepeatedPassages
from techpulse_curation.text.deduped.search import DedupedSettings

__all__ = ["DedupedSettings", "ExactCopies", "KeepSurvivors", "NearCopies", "RepeatedPassages", "SemanticCopies"]
