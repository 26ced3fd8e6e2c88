"""Installs the peers, runs them and us on the same input, and prints the ratios. Curator runs without Ray."""

from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from dask.system import CPU_COUNT

from benchmarks.commands import (
    COST_COLUMNS,
    compile_kernels,
    manifests_in,
    print_row,
    print_table,
    print_time_by_asset,
    techpulse,
)
from benchmarks.data import arguments
from benchmarks.peers.environments import REQUIREMENTS, python_in
from benchmarks.peers.race import NEWS_RUN, Race

_PEERS_OF_CONTEST = {
    "whole_pipeline": ("datatrove", "curator"),
    "wikitext": ("curator",),
    "extraction": ("trafilatura",),
    "workers": (),
}
_STEPS_SHOWN = 5
_METHOD = """Our time is the whole command by the clock, times {cores} cores, unless the row says otherwise. A peer's
time is the CPU time of its steps alone, without imports, models, reading or writing, which favours it. On technews
it is measured on a seeded sample of {sample} documents, and scaled by bytes."""


def print_ratios(races: list[Race], contests: list[str]) -> None:
    print(_METHOD.format(cores=races[0].cores, sample=races[0].sample_size))
    print_table(
        "Ratios, of the median round", ("Work", "Peer", "Ours, s", "Theirs, s", "Ratio", "All rounds", "Target")
    )
    for contest in contests:
        for rounds in zip(*(list(getattr(race, contest)()) for race in races), strict=True):
            ranked = sorted(rounds, key=attrgetter("ratio"))
            median = ranked[(len(ranked) - 1) // 2]
            print_row(
                median.work,
                median.peer,
                f"{median.our_seconds:,.2f}",
                f"{median.their_seconds:,.2f}",
                f"{median.ratio:.2f}x",
                ", ".join(f"{each.ratio:.2f}" for each in rounds),
                f"{median.target}x, {'met' if median.ratio >= median.target else 'missed'}",
            )


def print_our_runs(race: Race) -> None:
    print_table("Our commands, in the last round", ("Input", *COST_COLUMNS, "Clock by asset, s"))
    for title, cost in race.our_runs.items():
        assets = (f"{asset} {manifest.seconds:.1f}" for asset, manifest in manifests_in(race.folder / title).items())
        print_row(title, *cost.cells, ", ".join(assets))
    print(f"\n`techpulse --help` takes {min(techpulse('--help').seconds for _ in range(5)):.2f} s, at best of five.")
    if NEWS_RUN in race.our_runs:
        print_time_by_asset("Time for text/technews", manifests_in(race.folder / NEWS_RUN), race.our_runs[NEWS_RUN])


def print_peer_runs(race: Race) -> None:
    print_table("The peers, in the last round", ("Job", "Timed on", "Peak memory, GB", "Slowest steps, scaled CPU s"))
    for title, sample, seconds, peak_bytes in race.peer_runs:
        slowest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:_STEPS_SHOWN]
        steps = ", ".join(f"{step} {seconds[step]:,.1f}" for step in slowest)
        print_row(title, sample, f"{peak_bytes / 1e9:.2f}", steps)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sample", type=int, default=200, help="documents of text/technews to time the peers on")
    parser.add_argument("--rounds", type=int, default=3, help="a shared machine's speed changes from minute to minute")
    parser.add_argument("--only", choices=_PEERS_OF_CONTEST, help="run one contest")
    for peer in REQUIREMENTS:
        default, advice = Path(f".venv-{peer}"), "its environment, which is made if it is missing"
        parser.add_argument(f"--{peer}", type=Path, default=default, metavar="FOLDER", help=advice)
    options = parser.parse_args()

    contests = [options.only] if options.only else list(_PEERS_OF_CONTEST)
    pythons = {peer: python_in(getattr(options, peer), peer) for each in contests for peer in _PEERS_OF_CONTEST[each]}
    with TemporaryDirectory() as folder:
        compile_kernels(Path(folder))
        folders = [Path(folder, f"round {number}") for number in range(options.rounds)]
        races = [Race(options.data, each, pythons, CPU_COUNT, options.sample) for each in folders]
        print_ratios(races, contests)
        print_our_runs(races[-1])
        print_peer_runs(races[-1])


if __name__ == "__main__":
    main()
