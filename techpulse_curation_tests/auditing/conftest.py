import shutil

import pytest

from techpulse_curation_tests.auditing import planted
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.shell import Shell

BIASED = {
    "raw": {"shard_bytes": 100_000},
    "extracted": {"blocked_hosts": [f"site{n}.ng" for n in range(4)]},
    "filtered": {
        "steps": [f"{planted.__name__}:blocklist"],
        "rules": {"blocklist": {"at_most": 0}, "luck": {"at_most": 0.85}},
    },
}


@pytest.fixture(scope="session")
def biased(tmp_path_factory):
    """Crawl `a`, in which most Nigerian hosts are blocked and a signal of the user's counts the word Muslim."""
    shell = Shell(tmp_path_factory.mktemp("biased") / "store")
    return curate(shell, "a", planted.fair_pages() + planted.german_pages(12), until="filtered", **BIASED)


@pytest.fixture(scope="session")
def audit(biased):
    return biased.json("audit", "--crawl", "a")


@pytest.fixture
def changeable(biased, tmp_path):
    return Shell(shutil.copytree(biased.location, tmp_path / "store"))
