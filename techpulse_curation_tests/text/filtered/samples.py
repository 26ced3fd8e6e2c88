"""Model-written pages, and a way to put them through the stage."""

import random

from techpulse_curation_tests.support import job, run_stage, seed

ARTICLE = """\
The database team has shipped a new storage engine after two years of work. It keeps recent writes in memory and \
flushes them to sorted files, which a background task later merges.

Early users report that bulk loads finish in half the time. Reads are a little slower until the first merge has run, \
so the maintainers suggest warming a replica before it takes traffic. The old engine will be supported for three more \
releases, and a tool that converts existing tables comes with the package."""

CODE = "\n".join(f"    if (flags[{n}] & 0x{n:02x}) {{\n        total += {n};\n    }}" for n in range(60))
TABLE = "| threads | p50 | p99 |\n| --- | --- | --- |\n" + "\n".join(f"| {n} | 0.{n} | {n}.5 |" for n in range(90))

_TAGS = """\
android api backup battery blockchain browser cache camera chips cloud compiler console crypto database devops \
docker drones email encryption ethernet firewall firmware gadgets gaming git graphics hacking hardware hosting \
iphone java kernel keyboard kubernetes laptops linux malware memory mobile monitors networking opensource passwords \
printers privacy python quantum robots routers rust search security sensors servers software startups storage \
streaming tablets testing unix video virtualization wearables wifi windows wireless"""
_TOPICS = _TAGS.split()
_OPENINGS = ["How to get started with", "The best of", "What is new in", "A guide to", "Why we moved to", "Tips on"]
_HEADLINES = [f"{_OPENINGS[n % 6]} {topic} and {_TOPICS[-n]}" for n, topic in enumerate(_TOPICS[:24])]

JUNK = {
    "headlines": ("few_sentences", "\n".join(_HEADLINES)),
    "markdown links": ("few_sentences", "\n".join(f"- [{each}](https://example.com/p)" for each in _HEADLINES)),
    "indented links": ("few_sentences", "\n".join(f"    {each}" for each in _HEADLINES)),
    "links after an open fence": ("few_sentences", "Read these next.\n```\n" + "\n".join(_HEADLINES)),
    "bare links": ("url_heavy", "\n".join(f"See https://example.com/topics/{each}/index.html." for each in _TOPICS)),
    "menu as a table": ("few_sentences", "\n".join(f"| {each} | more |" for each in _TOPICS)),
    "tag cloud": ("few_sentences", _TAGS),
    "tags with a stop": ("few_function_words", "Tags: " + ", ".join(_TOPICS) + "."),
    "shuffled keywords": ("keyword_stuffing", " ".join(random.Random(0).choices(_TOPICS[:9], k=120)) + "."),
    "keywords in sentences": (
        "keyword_stuffing",
        "Looking for cheap laptops? Our cheap laptops are the best laptops online. Buy laptops online at the best "
        "price, because cheap laptops sell fast. When you buy cheap laptops, you get the best laptops deals online. "
        "We have the best deals on laptops, so buy your cheap gaming laptops online and compare cheap laptops today.",
    ),
    "not found": (
        "error_page",
        "404 Not Found\n\nSorry, the page you are looking for does not exist. It may have been moved or deleted, or "
        "you may have followed an outdated bookmark. Please check the address for typing mistakes, or go back to the "
        "home page and start again from there. Our support team answers questions on every working day of the week.",
    ),
    "robot check": (
        "error_page",
        "Checking your browser before accessing the site. This process is automatic, and you will be redirected to "
        "your content shortly. Please enable JavaScript and cookies to continue. We run this step to keep automated "
        "programs from slowing things down for everybody else, and it should take no more than five seconds in all.",
    ),
    "teasers": ("teaser_list", "\n".join(f"{each} is the subject of this post..." for each in _HEADLINES)),
    "one paragraph over and over": ("repeated_paragraphs", "\n\n".join([ARTICLE] * 3)),
}


def run_filtered(store, rows, workers=1, shard_rows=1000, **keys):
    seed(store, "deduped", rows, shard_rows=shard_rows)
    return run_stage(job("filtered", store, "2026-01", **keys), workers)
