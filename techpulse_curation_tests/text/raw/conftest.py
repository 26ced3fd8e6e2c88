import pytest

from techpulse_curation_tests.text.raw.samples import read_inputs, write


@pytest.fixture
def read(store, tmp_path):
    """Writes one file, and runs `raw` on it."""
    return lambda name, content, **recipe: read_inputs(store, write(tmp_path / "in" / name, content), **recipe)
