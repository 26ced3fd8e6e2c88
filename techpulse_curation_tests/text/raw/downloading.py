"""Fixtures for the tests that download."""

import time
from types import SimpleNamespace

import pytest

from techpulse_curation.sources import connections, notices
from techpulse_curation_tests.text.raw.server import Server


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, which are noted and not taken."""
    waited = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waited.append, time=time.time))
    monkeypatch.setattr(connections, "LINGER_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    notices.warn_once.cache_clear()
    return waited


@pytest.fixture
def server():
    with Server.running() as running:
        yield running
