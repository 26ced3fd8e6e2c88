"""What a crawl or a release is made of, and whom its rules leave out."""

from techpulse_curation.lineage.audit.auditing import audit
from techpulse_curation.lineage.audit.results import Audit

__all__ = ["Audit", "audit"]
