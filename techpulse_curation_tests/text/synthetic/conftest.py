import pytest

from techpulse_curation.models import endpoint
from techpulse_curation_tests.loopback import serving
from techpulse_curation_tests.text.synthetic.model import Model


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    stand_in = Model()
    with serving(stand_in) as address:
        stand_in.address = f"{address}/v1"
        yield stand_in
