"""Packs a small store, with what the commands say about it: `python -m techpulse_curation_tests.released.record FILE`.

Run it once for each format version, on the release that first writes it. It needs to be able to write `/data`, since
a crawl remembers its inputs by their absolute paths.
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from techpulse_curation.cli.demo_crawl import EXAMPLE_URL, write_demo_crawl
from techpulse_curation_tests.loopback import serving
from techpulse_curation_tests.shell import Shell, article, write_crawl
from techpulse_curation_tests.support import ALL_ASSETS
from techpulse_curation_tests.text.synthetic.model import Model

FORGOTTEN_URL = "https://security.example/router-flaw"


def answers(shell):
    return {
        **{f"cat {asset}": shell.rows("cat", asset) for asset in ALL_ASSETS},
        "ledger": shell.rows("ledger"),
        "explain": shell.json("explain", EXAMPLE_URL),
    }


def fill(shell, inputs):
    """Every kind of record but the sensor's: two crawls, an older version, a takedown, samples and a release."""
    warc = write_demo_crawl(inputs)
    shell("run", warc, "--crawl", "2026-01")
    shell("forget", FORGOTTEN_URL)
    later = write_crawl(inputs / "later.jsonl", [1, 2, article(2) + " Updated."])
    shell("run", later, "--crawl", "2026-02", "--set", "filtered.min_words=60")
    with serving(Model()) as address:
        samples = ("--set", f"synthetic.endpoint={address}/v1", "--set", "synthetic.model=stand-in")
        shell("run", later, "--crawl", "2026-02", *samples)
    shell("blend", "v1", "--set", "blended.synthetic=true")


def without_owner(member):
    skipped = member.name.startswith(("store/dagster", "store/reports"))
    return None if skipped else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    inputs = Path("/data/crawls")
    inputs.mkdir(parents=True)
    with TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "w:xz") as archive:
        shell = Shell(Path(folder, "store"))
        try:
            fill(shell, inputs)
        finally:
            shutil.rmtree(inputs)
        Path(folder, "answers.json").write_text(json.dumps(answers(shell)))
        for name in ("store", "answers.json"):
            archive.add(Path(folder, name), name, filter=without_owner)
