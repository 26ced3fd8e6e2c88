"""Imported by the workers' fork server alone, so that they share one copy of all that they would each import."""

import gc
import signal
from contextlib import suppress
from importlib import import_module

# The command answers Ctrl-C, and its workers end with it.
signal.signal(signal.SIGINT, signal.SIG_IGN)

_OURS = ("pipeline", "raw.planning", "extracted.measuring", "deduped.files", "exported.encoding")

with suppress(Exception):  # The stage that meets the same fault will report it.
    for name in ("pandas", "techpulse_curation.engine.runner", *(f"{__package__}.{each}" for each in _OURS)):
        import_module(name)
# Or a worker's first search for garbage would copy every page that it shares with the others.
gc.freeze()
