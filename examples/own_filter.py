"""Adds a filter of your own: `python examples/own_filter.py INPUT [STORE]`."""

import sys

import techpulse_curation as tp


@tp.edit
def unsigned(document: tp.Document) -> str:
    """Its e-mail signature was cut off."""
    return document.text.split("\n-- \n")[0]


@tp.signal
def exclamations(document: tp.Document) -> int:
    """The number of exclamation marks."""
    return document.text.count("!")


store = tp.Store(*sys.argv[2:])
settings = {"filtered.steps": [unsigned, exclamations], "filtered.rules": {"exclamations": {"at_most": 3}}}
print(store.run(sys.argv[1], crawl="example", settings=settings))
print(store.whatif("example", {"filtered.rules": {"exclamations": {"at_most": 10}}}))
