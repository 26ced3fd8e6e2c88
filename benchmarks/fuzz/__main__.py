"""Feeds each parser and pattern damaged and repetitive inputs, and prints those that raise or are not linear."""

import argparse
import random
import sys
import time
import traceback
from collections.abc import Iterator

from benchmarks.fuzz.growth import Input, is_linear
from benchmarks.fuzz.targets import TARGETS, Target

_MOST_FAULTS = 12
# Most faults show at a small size, which is quick to try. Each kind of input meets each size in turn.
_SIZES = (*[3000] * 18, 12_000, 12_000, 12_000, 12_000, 48_000)


def inputs(target: Target, seed: int) -> Iterator[Input]:
    chance = random.Random(seed)

    def fragments(most: int) -> str:
        return "".join(chance.choices(target.fragments, k=chance.randint(1, most)))

    while True:
        text = chance.choice(target.samples)
        for _ in range(chance.choice((0, 1, 2, 4, 12))):
            at = chance.randint(0, len(text))
            replacement = chance.choice(("", fragments(3), chr(chance.randrange(256)), text[at // 2 : at]))
            text = text[:at] + replacement + text[at + chance.choice((0, 1, 8)) :]
        at = chance.randint(0, len(text))
        yield Input(text[:at])
        yield Input(text)
        yield Input(text[:at], text[at : at + chance.choice((1, 2, 5, 20, 60))], chance.choice(("", text[at:])))
        yield Input(text[:at], fragments(3), chance.choice(("", text[at:])))
        yield Input(fragments(2), fragments(3), fragments(2))


def faults(target: Target, text: Input, size: int) -> str | None:
    try:
        # Among so many inputs, some meet a pause of the machine or the garbage collector.
        return None if any(is_linear(target.function, text, size) for _ in range(2)) else "slower than linear"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} in {place.name}, line {place.lineno}: {str(error)[:100]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=float, default=600, help="processor time for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    total = 0
    for name in options.targets or TARGETS:
        end, tried, found = time.process_time() + options.seconds, 0, 0
        for text in inputs(TARGETS[name], options.seed):
            tried += 1
            if fault := faults(TARGETS[name], text, _SIZES[tried % len(_SIZES)]):
                found += 1
                print(f"{name}: {fault}: {text!r}", flush=True)
            if time.process_time() > end or found == _MOST_FAULTS:
                break
        print(f"{name}: {found} faults in {tried:,} inputs", flush=True)
        total += found
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
