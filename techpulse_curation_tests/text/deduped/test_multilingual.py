"""Semantic duplicates with a real model. All texts are model-written."""

import re

import pyarrow as pa
import pytest

from techpulse_curation.store import Storage
from techpulse_curation.text.embedding import EmbeddingModel, EmbeddingSettings
from techpulse_curation_tests.text.deduped.runs import deduplicate, dropped, kept

pytestmark = pytest.mark.models

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# These rewordings are too free for the default threshold.
RECIPE = {"semantic": True, "embedding_model": MODEL, "semantic_threshold": 0.85}

# In each language: a story, a shorter rewording of it, and another story on its topic.
FRENCH = (
    "Le fabricant de puces a déclaré lundi que son nouveau processeur pour ordinateurs portables consomme un tiers "
    "d'énergie en moins que le modèle de l'an dernier, et que les ordinateurs qui en sont équipés arriveront en "
    "magasin en mars. Les analystes s'attendent à ce que le processeur aide l'entreprise à reconquérir des clients "
    "face à ses rivaux, après deux ans de baisse des ventes et des retards répétés dans ses usines.",
    "Lundi, le fabricant de puces a annoncé un nouveau processeur pour portables, qui utilise un tiers d'énergie de "
    "moins que celui de l'année passée. Les ordinateurs dotés de cette puce seront en magasin dès mars. Selon les "
    "analystes, il devrait aider la société à reprendre des clients à ses concurrents, après deux années de ventes en "
    "recul et plusieurs retards d'usine.",
    "Une faille dans un processeur très répandu sur les ordinateurs portables permet de lire des mots de passe en "
    "mémoire, ont indiqué vendredi des chercheurs. Le fabricant de puces a publié une mise à jour du micrologiciel, "
    "qui ralentit certains ordinateurs de quelques pour cent.",
)
JAPANESE = (
    "半導体メーカーは月曜日、新しいノートパソコン用プロセッサの消費電力が昨年のモデルより三分の一少なく、"
    "搭載したパソコンは三月に店頭に並ぶと発表した。アナリストは、二年間の売上減少と工場での度重なる遅れの後、"
    "このプロセッサが競合他社から顧客を取り戻す助けになると見ている。",
    "月曜日の半導体メーカーの発表によると、ノートパソコン向けの新型プロセッサは電力消費を前年モデルから三分の一減らし、"
    "搭載機は三月に発売される。売上が二年続けて落ち、工場の遅延も相次いだが、"
    "アナリストは同製品でライバルから顧客を奪い返せると予想する。",
    "広く使われているノートパソコン用プロセッサに欠陥があり、攻撃者がメモリからパスワードを読み取れると、"
    "研究者が金曜日に明らかにした。半導体メーカーは修正プログラムを公開したが、一部のパソコンは数パーセント遅くなる。",
)
ROWS = [{"text": text, "language": code} for code, texts in (("fr", FRENCH), ("ja", JAPANESE)) for text in texts]


def cosine(first, second):
    a, b = EmbeddingModel.named_in(EmbeddingSettings(embedding_model=MODEL), "cpu").embed(pa.array([first, second]))
    return float(a @ b)


def test_rewordings_go_and_other_stories_on_their_topic_stay(store):
    result = deduplicate(store, ROWS, **RECIPE)
    assert kept(result) == [0, 2, 3, 5]
    for row, survivor, texts in zip(dropped(result), (0, 3), (FRENCH, JAPANESE), strict=True):
        assert (row["reasons"], row["duplicate_of"]) == (["semantic_duplicate"], result.ledger[survivor]["id"])
        assert row["similarity"] == pytest.approx(cosine(*texts[:2]), abs=1e-5)


@pytest.mark.parametrize("earlier", [{}, RECIPE])
def test_an_earlier_crawl_is_searched(store, earlier):
    deduplicate(store, ROWS[1::3], "01", **earlier)
    assert kept(deduplicate(store, [ROWS[row] for row in (0, 2, 3, 5)], "02", **RECIPE)) == [1, 3]


def test_a_translation_stays(store):
    assert cosine(FRENCH[0], JAPANESE[0]) > RECIPE["semantic_threshold"]
    assert kept(deduplicate(store, ROWS[::3], **RECIPE)) == [0, 1]


@pytest.mark.parametrize(
    ("story", "changes"),
    [
        (ROWS[0], {"déclaré": "annoncé", "l'an dernier": "l'an passé", "rivaux": "concurrents", "répétés ": ""}),
        (
            ROWS[3],
            {"昨年": "前年", "発表した": "述べた", "度重なる": "相次ぐ", "競合他社": "ライバル", "見て": "考えて"},
        ),
    ],
    ids=["fr", "ja"],
)
def test_a_light_revision_goes_at_the_default_threshold(store, story, changes):
    revised = story | {"text": re.sub("|".join(changes), lambda found: changes[found[0]], story["text"])}
    result = deduplicate(store, [story, revised], semantic=True, embedding_model=MODEL)
    assert [row["reasons"] for row in dropped(result)] == [["semantic_duplicate"]]


def test_the_result_does_not_depend_on_shards_workers_or_batches(tmp_path):
    rows = [*ROWS, {"text": "Habari za asubuhi, rafiki yangu.", "language": "sw"}]
    one = deduplicate(Storage.at(tmp_path / "one"), rows, **RECIPE)
    many = deduplicate(Storage.at(tmp_path / "many"), rows, shard_rows=1, workers=2, embedding_batch_size=1, **RECIPE)
    assert one.ledger == many.ledger
    assert one.ledger[-1]["detail"].endswith("reads sw")
