"""Applies other rules to stored signals."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.lineage.batches import ReadBatches
from techpulse_curation.store import Manifest, Mask, Rule
from techpulse_curation.store.ledger import nonzero_by_document, reasons_beyond
from techpulse_curation.store.rules import apply_rules


def with_cuts(read: ReadBatches, manifest: Manifest, rules: Sequence[Rule]) -> list[Rule]:
    """With the threshold that each `top` comes to."""
    return [rule.cut_among(_values(read, manifest, rule.signal)) if rule.top else rule for rule in rules]


def flips(read: ReadBatches, manifest: Manifest, rules: Sequence[Rule]) -> Iterator[pa.Table]:
    """The rows whose outcome these rules would change, with their `new_reasons` and the signals that decide."""
    touched = {rule.reason for rule in {*rules} ^ {*manifest.rules}}
    old, new = ([rule for rule in each if rule.reason in touched] for each in (manifest.rules, rules))
    for batch in filter(len, read(manifest, ["id", "reasons", *_columns([*old, *new])])):
        reasons = apply_rules(new, {rule.signal: _signal(batch, rule.signal) for rule in new})
        for reason, stored in reasons_beyond(batch, old).items():  # Such as `opt_out`, and those of untouched rules.
            reasons[reason] = reasons.get(reason, False) | stored
        flipped = _any(reasons.values(), len(batch)) != is_dropped(batch)
        lists = nonzero_by_document({name: mask[flipped] for name, mask in reasons.items()}, int(flipped.sum()))
        yield batch.filter(flipped).append_column("new_reasons", pa.ListArray.from_arrays(*lists[:2]))


def returning(read: ReadBatches, manifest: Manifest) -> Counter[str]:
    """For each signal, the documents that the asset would newly keep if that signal alone had no thresholds."""
    found: Counter[str] = Counter()
    rules = [rule for rule in manifest.rules if rule.has_thresholds]
    for batch in read(manifest, ["reasons", *_columns(rules)]) if rules and manifest.tally.dropped else ():
        dropped = batch.filter(is_dropped(batch))
        beyond: dict[str, Mask] = {}
        for rule in rules:
            beyond[rule.signal] = beyond.get(rule.signal, False) | rule.broken_by(_signal(dropped, rule.signal))
        on_one_count = np.sum([*beyond.values()], axis=0) == 1
        alone = on_one_count & ~_any(reasons_beyond(dropped, rules).values(), len(dropped))
        found.update({signal: int((mask & alone).sum()) for signal, mask in beyond.items()})
    return found


def is_dropped(ledger: pa.Table) -> Mask:
    return np.asarray(pc.list_value_length(ledger["reasons"])) > 0


def _values(read: ReadBatches, manifest: Manifest, signal: str) -> list[pa.Array]:
    return [_signal(batch, signal) for batch in read(manifest, ["id", f"signals.{signal}"]) if len(batch)]


def _signal(batch: pa.Table, name: str) -> pa.Array:
    values = batch[f"signals.{name}"].combine_chunks()
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _columns(rules: Iterable[Rule]) -> list[str]:
    return sorted({f"signals.{rule.signal}" for rule in rules})


def _any(masks: Iterable[Mask], count: int) -> Mask:
    return np.asarray(np.any([np.zeros(count, bool), *masks], axis=0))
