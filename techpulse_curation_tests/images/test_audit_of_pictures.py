import json
import random

import pytest

from techpulse_curation_tests.images.drawing import encoded, folder_of, photo
from techpulse_curation_tests.images.newsroom import Newsroom

pytestmark = pytest.mark.slow


def curated(tmp_path, is_small):
    """A third of the captions mention women, and every second picture is from an agency."""
    scene, files, rows = photo(0), {}, []
    for number in range(120):
        side = 120 if is_small(number) else 220
        files[f"{number}.jpg"] = encoded(scene.crop((number % 90, number // 90, number % 90 + side, side)))
        words = "A woman at a desk" if number % 3 == 0 else "A robot at a desk"
        rows.append({"file_name": f"{number}.jpg", "caption": words, "credit": ("agency", "staff")[number % 2]})
    files["metadata.jsonl"] = "\n".join(map(json.dumps, rows)).encode()
    room = Newsroom(tmp_path / "store")
    return room, room.run(folder_of(tmp_path / "in", files), until="filtered").warnings


def test_a_rule_that_drops_one_groups_pictures_is_named_by_the_audit_and_the_check(tmp_path):
    room, warnings = curated(tmp_path, lambda number: number % 3 == 0)
    audit = room.json("audit")
    assert [(gap["group"], gap["reason"], gap["dropped"]) for gap in audit["gaps"]] == [("women", "icon", 40)]
    assert {(each["kind"], each["group"]) for each in audit["keep_rates"]} >= {("kind", "photo"), ("format", "jpeg")}
    assert any("of the pictures whose captions mention women" in each for each in warnings)


def test_a_users_own_column_makes_groups_and_chance_makes_no_gap(tmp_path):
    chance = random.Random(0)
    room, warnings = curated(tmp_path, lambda number: number % 2 == 0 and chance.random() < 0.8)
    assert (room.json("audit", "--pipeline", "images")["gaps"], warnings) == ([], [])
    (tmp_path / "groups.yaml").write_text("credits: {column: credit}")
    assert [gap["group"] for gap in room.json("audit", "--groups", tmp_path / "groups.yaml")["gaps"]] == ["agency"]
