"""Small crawls with something for every asset to drop, run without Dagster."""

import json

from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.pipelines.request import Request
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import assets_until

GERMAN = (
    "Das neue Rechenzentrum am Stadtrand soll im kommenden Frühjahr in Betrieb gehen. Die Abwärme der Server wird "
    "dann mehrere tausend Wohnungen heizen, und der Strom kommt zum größten Teil aus Windkraft. "
)
SOUP = (
    "Rinse the lentils and put them in a large pot with the onion, the carrots and a litre of stock. Bring the soup "
    "to the boil, then let it simmer until the lentils are soft. Stir in the cumin and the juice of a lemon. Serve it "
    "hot, with warm bread and a spoonful of yoghurt, and keep what is left in the fridge for tomorrow's lunch."
)


def first_words(seed, count):
    return " ".join(article(seed).split()[: count - 1]) + " today."


def page(name, text, host="news.example", **columns):
    return {"id": name, "url": f"https://{host}/{name}", "text": text, **columns}


def mixed_pages():
    """Twelve articles, six short texts of 20 to 70 words, two copies, a German text and a recipe for soup."""
    return [
        *(page(f"article-{n}", article(n), f"site{n}.example") for n in range(12)),
        *(page(f"short-{words}", first_words(words, words), f"brief{words}.example") for words in range(20, 80, 10)),
        *(page(f"copy-{n}", article(0), "mirror.example") for n in range(2)),
        page("german", GERMAN, "technik.example"),
        page("soup", SOUP, "kitchen.example"),
    ]


def curate(shell, key, pages=None, until="exported", **sections):
    """Runs a crawl, in several shards. Without `pages` it is run again with these changes, as `refresh` would."""
    changes = {f"{section}.{name}": value for section, keys in sections.items() for name, value in keys.items()}
    inputs = ()
    if pages is not None:
        source = shell.store.files.root.parent / f"{key}.jsonl"
        source.write_text("".join(f"{json.dumps(each)}\n" for each in pages))
        inputs, changes = (str(source),), {"raw.shard_bytes": 8000} | changes
    for asset in assets_until(until):
        materialize(asset, key, Request(inputs, None, changes, until), shell.store, Runner(Workers(1), "cpu"))
    return shell
