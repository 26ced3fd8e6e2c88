import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from techpulse_curation.orchestration.local import instance
from techpulse_curation.store import Storage
from techpulse_curation_tests.s3 import s3_bucket, s3_client  # noqa: F401 (fixtures)
from techpulse_curation_tests.shell import Shell

# Set before any client exists, so that no test can reach a cloud service or use someone's own set-up.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    DAGSTER_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)
for name in ("DAGSTER_HOME", "TECHPULSE_STORE", "AWS_PROFILE"):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "s3_client" in item.fixturenames:
            item.add_marker("s3")


@pytest.fixture(scope="session", autouse=True)
def _dagster_homes_are_copied(tmp_path_factory):
    """Setting up Dagster's databases takes a second, so that is done once."""
    create, first = instance._create, tmp_path_factory.mktemp("first") / "dagster"

    def copy(home):
        if not first.exists():
            create(first)
        shutil.copytree(first, home)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(instance, "_create", copy)
        yield


@pytest.fixture
def store(tmp_path):
    return Storage.at(tmp_path / "store")


@pytest.fixture
def seeded_sources(monkeypatch):
    """An export of seeded rows has nothing upstream of it, which would make it and its releases stale."""
    monkeypatch.setattr("techpulse_curation.lineage.status.Statuses._stale_source", lambda *_: None)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets that the benchmarks take. It is no part of the repository."""
    folder = Path(os.environ.get("TECHPULSE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set TECHPULSE_TEST_DATA to the folder of public data sets")
    return folder


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A store that holds the demo. Tests that write take `shell` or `demo_copy` instead."""
    shell = Shell(tmp_path_factory.mktemp("demo") / "store")
    shell.first_output = shell("demo")
    return shell


@pytest.fixture
def demo_copy(demo, tmp_path):
    return Shell(shutil.copytree(demo.location, tmp_path / "store"))


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path / "store")
