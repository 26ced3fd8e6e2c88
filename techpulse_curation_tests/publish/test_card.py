import pytest
import yaml

from techpulse_curation.publish.card import AssetSummary, provenance, provenance_in
from techpulse_curation.store import Tally


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a.F(model_path='{folder}/lid.bin', n=3)", "a.F(model_path='lid.bin', n=3)"),
        ("""a:F (note="it's", paths=["{folder}/my (1)/a", '{folder}/b'])""", """a:F (note="it's", paths=["a", 'b'])"""),
        (r"a.F(mark='\'', path='{folder}/a')", r"a.F(mark='\'', path='a')"),
        ("a.F(model='owner/name', url='https://a.example/b')", "a.F(model='owner/name', url='https://a.example/b')"),
    ],
)
def test_a_curator_steps_arguments_show_no_folder(tmp_path, written, shown):
    step = AssetSummary(
        "filtered", Tally.total([]), {"curator_filters": [written.format(folder=tmp_path.as_posix())]}, {}
    )
    recipe = provenance_in("\n" + provenance([step]))["Recipe"].removeprefix("```yaml").removesuffix("```")
    assert yaml.safe_load(recipe) == {"filtered": {"curator_filters": [shown]}}
