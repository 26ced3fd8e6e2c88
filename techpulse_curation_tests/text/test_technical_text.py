"""What the defaults and the presets keep of model-written answers, manuals and release notes. No model saw them."""

from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from techpulse_curation.pipelines.settings import read_settings
from techpulse_curation.text.classified.credits import without_credits
from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation_tests.support import recipe_of
from techpulse_curation_tests.text.classified.samples import classify, signals
from techpulse_curation_tests.text.filtered.samples import ARTICLE, CODE, JUNK, run_filtered

NAMES = product(["Arlo", "Bexley", "Corvin", "Elowen", "Garrick", "Isolde"] * 4, ["Ashgrove", "Okabira", "Rudkin"] * 3)
THANKS = "Thank you to everyone who contributed to this release:\n\n"
CREDITS = "".join(f"* {first} {last}\n" for first, last in NAMES)
TECHNICAL = {
    "key map": "Your map waits because two others start with the same key. List them with\n\n```\n:verbose nmap s\n```"
    "\n\nand remove the ones you never press, or lower timeoutlen. After that a single press is enough.",
    "lazy loading": "Lazy collections are only loaded while the transaction is open. Either touch them in the service "
    "before you return, or use an extended context so that the view can still reach them on the way back.",
    "mostly code": "Join them like this:\n\n```\nfor a in b if a is not in of the_list and to with as\n"
    "while not is or in if else for from import as with is\nprint(a.join(b))\n```",
    "installation": "# Installation\n\n## Python version\n\nUse 3.10 or newer.\n\n## Dependencies\n\n- Tern parses "
    "routes.\n- Quill renders templates.\n- Latch signs cookies.\n\n## Create an environment\n\nmacOS/Linux\n\n"
    "```\n$ python3 -m venv .venv\n```\n\nWindows\n\n```\n> py -3 -m venv .venv\n```\n\n## Install\n\n"
    "```\n$ pip install heron\n```\n\nSee the Quickstart.",
    "release note": "Version 3 of the build tool is out. It compiles large projects twice as fast, caches test results "
    f"between runs, and reports errors with the line that caused them.\n\n{THANKS}{CREDITS}",
    "medicine": "A hospital group has begun to use software that reads chest X-rays and moves urgent cases to the top "
    "of the queue. The neural network runs on the hospital's own servers, and doctors review each of its results.",
    "law": "A court will decide whether a company may scrape public profiles to train its face search engine. Its "
    "lawyers argue that the photos were already online, and users reply that they never agreed to the database.",
}
COFFEE = (
    "It depends on your grind setting. If the shot runs in under twenty seconds, go one step finer and try again, "
    "keeping the dose the same. I had the same problem with older beans, and a fresh bag fixed it. Hope this helps."
)
POLISHED_SPAM = (
    "Finding the best essay writing service can be a daunting task for any student. There are many factors to "
    "consider, and a reliable essay writing company will always deliver a quality paper on time. That is why so many "
    "students choose professional writers, who know what it takes to earn the grade that they deserve."
)
PARAMETER = "The timeout is the number of seconds to wait for the server, and it must be greater than zero."
VERBS = ["opens", "closes", "lists", "renames", "copies", "deletes"]


def reference(example):
    sections = (
        f"This call {verb} a bucket.\n\n{PARAMETER}\n\nExample\n\n```\n{example.format(verb)}\n```" for verb in VERBS
    )
    return "\n\n".join([ARTICLE, *sections])


def reasons(store, texts, preset="techpulse"):
    keys = dict(recipe_of(read_settings(preset)).filtered)
    return [row["reasons"] for row in run_filtered(store, texts, **keys).ledger]


def test_technical_text_is_on_topic_and_good_enough_but_coffee_and_spam_are_not(store):
    *technical, coffee, spam = classify(store, [*TECHNICAL.values(), COFFEE, POLISHED_SPAM]).ledger
    assert {name: row["reasons"] for name, row in zip(TECHNICAL, technical, strict=True) if row["reasons"]} == {}
    assert coffee["reasons"] == ["off_topic"]
    assert spam["signals"]["quality"] != "High"


def test_a_users_labels_are_not_overruled_by_what_ships():
    shipped = load_heads()
    domain, quality, spam = (shipped.replacing({name: shipped.heads[name]}) for name in ("domain", "quality", "spam"))
    assert domain == shipped
    assert (quality.technical, quality.most_spam_in_high) == (None, 1)
    assert (spam.technical, spam.most_spam_in_high) == (shipped.technical, 1)


def test_only_an_announced_list_of_names_is_passed_over():
    texts = pa.array([f"Our team\n{CREDITS}", f"{THANKS}{CREDITS}\n{ARTICLE}"])
    rows, shortened = without_credits(texts, among=np.ones(2, bool))
    assert (rows.tolist(), shortened.to_pylist()) == ([1], [f"\n{ARTICLE}"])


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from([THANKS, CREDITS, "\n", "é", ARTICLE]), max_size=4).map("".join), max_size=4))
def test_a_text_with_credits_scores_the_same_in_any_batch(texts):
    together = signals([ARTICLE, *texts])[1:]
    assert together == [signals([text])[0] for text in texts]


def test_an_answer_needs_no_stop_before_its_code_and_may_trail_off(store):
    texts = [
        f"You can add up the flags like this\n\n```\n{CODE}\n```",
        f"You can add up the flags in one pass if you test each of them in turn\n\nC:\n\n```\n{CODE}\n```",
        ARTICLE.replace("\n\n", " ") + " Hope this helps...",
        ARTICLE.replace("\n\n", " ") + " [...]",
        f"Flags\n\n```\n{CODE}\n```",
    ]
    *kept, teaser, bare_code = reasons(store, texts)
    assert (kept, teaser) == ([[]] * 3, ["teaser_list"])
    assert "few_sentences" in bare_code


def test_a_reference_may_repeat_itself_between_different_examples(store):
    varied, copied = reasons(store, [reference("client.{}(timeout=3)"), reference("client.call(timeout=3)")])
    assert varied == []
    assert "repeated_lines" in copied


@pytest.mark.parametrize(
    ("preset", "text"),
    [
        ("qa", "Try this\n\n```\nfor name in sorted(os.listdir(path)):\n    print(name, len(name), sep=': ')\n" * 2),
        ("documentation", "## flush\n\nWrites the buffer to the disk.\n\n```\n" + "log.flush(sync = True)\n" * 5),
    ],
)
def test_a_preset_keeps_short_texts_with_code_but_no_stuffing(store, preset, text):
    junk = [JUNK[name][1] for name in ("bare links", "shuffled keywords", "one paragraph over and over")]
    short, *dropped = reasons(store, [text + "```", *junk], preset)
    assert short == []
    assert all(dropped)
