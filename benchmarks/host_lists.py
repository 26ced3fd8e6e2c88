"""What a block list of five million hosts adds to `extracted`, in each of its usual forms."""

import random
import tempfile
from pathlib import Path

from benchmarks.timing import with_cpu_seconds
from techpulse_curation.store import Storage
from techpulse_curation_tests.support import job, run_stage, seed

HOSTS, PAGES = 5_000_000, 20_000
FORMS = {
    "a host on each line": "{}\n",
    "hosts file": "0.0.0.0 {}\n",
    "ad blocker": "||{}^\n",
    "dnsmasq": "address=/{}/0.0.0.0\n",
    "table": "17,{},spam\n",
}


def main() -> None:
    chance = random.Random(0)
    hosts = [f"{chance.choice(['', 'ads.', 'www.'])}{chance.getrandbits(48):x}.example" for _ in range(HOSTS)]
    urls = [f"https://{host if number % 10 else 'x' + host[4:]}/" for number, host in enumerate(hosts[:PAGES])]
    with tempfile.TemporaryDirectory() as folder:
        store, file = Storage.at(Path(folder, "store")), Path(folder, "hosts.txt")
        seed(store, "raw", [{"text": "A page.", "url": url} for url in urls])
        run_stage(job("extracted", store, opt_out=False))  # Loads the kernels.
        _, usual = with_cpu_seconds(run_stage, job("extracted", store))
        for name, form in FORMS.items():
            file.write_text("".join(map(form.format, hosts)))
            result, seconds = with_cpu_seconds(run_stage, job("extracted", store, blocked_hosts_file=str(file)))
            print(f"{name:20} {seconds - usual:.1f} CPU s more; {result.manifest.tally.reasons}")


if __name__ == "__main__":
    main()
