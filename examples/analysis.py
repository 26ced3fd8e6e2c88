"""Looks into a store with pandas and SQL: `python examples/analysis.py [STORE]`."""

import sys

import techpulse_curation as tp

store = tp.Store(*sys.argv[1:])

ledger = store.ledger().to_pandas()
drops = ledger.explode("reasons").dropna(subset="reasons")
print(drops.groupby(["asset", "reasons"]).size().nlargest(10), end="\n\n")

documents = store.documents("exported").to_pandas()
print(documents.groupby("domain")["quality_score"].describe(), end="\n\n")

by_host = """
    select host_of(url) as host, count(*) as kept, median(signals.words) as words
    from ledger where asset = 'filtered' and outcome = 'kept'
    group by host order by kept desc, host limit 10
"""
print(store.sql(by_host).to_pandas())
