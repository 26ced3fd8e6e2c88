"""The report's tables. Each asset's ledger rows are in a table of its name."""

from collections.abc import Sequence

from techpulse_curation.lineage.ledgers import Ledgers, quoted
from techpulse_curation.store import Row

ROWS = 12
CLUSTERS = 8


def reasons(ledgers: Ledgers, assets: Sequence[str]) -> list[Row]:
    """`alone` counts the documents that have no other reason, and that a change of this one rule could bring back."""
    rows = _union(assets, "asset, reasons")
    return ledgers.rows(f"""
        SELECT asset, reason, count(*) AS documents, count(*) FILTER (alone) AS alone
        FROM (SELECT asset, unnest(reasons) AS reason, len(reasons) = 1 AS alone FROM {rows})
        GROUP BY asset, reason ORDER BY documents DESC, reason, asset""")


def edits(ledgers: Ledgers, assets: Sequence[str]) -> list[Row]:
    return ledgers.rows(f"""
        SELECT asset, kind, count(*) AS documents
        FROM (SELECT asset, unnest(map_keys(edits)) AS kind FROM {_union(assets, "asset, edits")})
        GROUP BY asset, kind ORDER BY documents DESC, kind, asset""")


def domains(ledgers: Ledgers, asset: str) -> list[Row]:
    if "domain" not in ledgers.signals(asset):
        return []
    return ledgers.rows(f"""
        SELECT "signals.domain" AS domain, histogram(coalesce("signals.quality", '')) AS grades,
            count(*) AS documents, count(*) FILTER (reasons = []) AS kept
        FROM {quoted(asset)} WHERE domain IS NOT NULL GROUP BY domain ORDER BY documents DESC, domain""")


def languages(ledgers: Ledgers, asset: str) -> list[Row]:
    if "language" not in ledgers.signals(asset):
        return []
    return ledgers.rows(f"""
        SELECT "signals.language" AS language, count(*) AS documents, count(*) FILTER (reasons = []) AS kept
        FROM {quoted(asset)} WHERE language IS NOT NULL OR reasons = []
        GROUP BY language ORDER BY documents DESC, language""")


def hosts(ledgers: Ledgers, assets: Sequence[str]) -> list[Row]:
    return ledgers.rows(f"""
        WITH largest AS MATERIALIZED (
            SELECT host, count(*) AS documents FROM (SELECT host_of(url) AS host FROM {quoted(assets[0])})
            GROUP BY host ORDER BY host IS NULL, documents DESC, host LIMIT {ROWS}
        ), drops AS MATERIALIZED (
            SELECT host_of(url) AS host, reasons FROM {_union(assets, "url, reasons")} WHERE reasons != []
        ), by_reason AS (
            SELECT host, reason, count(*) AS n FROM (SELECT host, unnest(reasons) AS reason FROM drops) GROUP BY ALL
        )
        SELECT host, documents, documents - (SELECT count(*) FROM drops WHERE drops.host = largest.host) AS kept,
            (SELECT first(reason ORDER BY n DESC, reason) FROM by_reason WHERE by_reason.host = largest.host) AS reason
        FROM largest WHERE host IS NOT NULL ORDER BY documents DESC, host""")


def clusters(ledgers: Ledgers, assets: Sequence[str]) -> list[Row]:
    if not assets:
        return []
    return ledgers.rows(f"""
        SELECT duplicate_of AS id, count(*) AS copies, min(similarity) AS similarity,
            count(DISTINCT host_of(url)) AS hosts
        FROM {_union(assets, "duplicate_of, similarity, url")} WHERE duplicate_of IS NOT NULL
        GROUP BY duplicate_of ORDER BY copies DESC, id LIMIT {CLUSTERS}""")


def _union(assets: Sequence[str], columns: str) -> str:
    return f"({' UNION ALL '.join(f'SELECT {columns} FROM {quoted(asset)}' for asset in assets)})"
