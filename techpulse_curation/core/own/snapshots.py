"""A function from a notebook or a script has no module to import. It is stored as it stands, with all that it uses."""

import hashlib
import pickle
import sys
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from techpulse_curation.core.own.functions import OwnFunction
from techpulse_curation.core.own.modules import FOLDER
from techpulse_curation.errors import UserError, first_line
from techpulse_curation.store import Storage, fingerprint

PREFIX = "snapshot-"


def reference_to(step: OwnFunction, store: Storage | None) -> str:
    """What a recipe has in the function's place. Without a store, no snapshot is kept."""
    name, module = getattr(step.function, "__name__", ""), sys.modules.get(step.function.__module__)
    if not name.isidentifier():
        raise UserError("a step needs a name for the ledger; write it with `def`")
    if (
        module
        and module.__name__ != "__main__"
        and getattr(module, name, None) is step
        and vars(module).get("__file__")
    ):
        return f"{module.__name__ if module.__package__ else module.__file__}:{name}"
    try:
        location, content = PREFIX + fingerprint(_described(step, [])), cloudpickle.dumps(step)
    except Exception as error:  # Pickling runs the code of whatever the function refers to.
        raise UserError(
            f"the step {name} cannot be sent to workers ({first_line(error)}); move it to a file"
        ) from error
    if store:
        store.files.write(_path(location), content)
    return f"{location}:{name}"


@cache
def load_snapshot(store: Storage, location: str) -> Any:
    if not store.files.exists(_path(location)):
        raise UserError("this store has no snapshot of it for this release of Python; pass the function again")
    return pickle.loads(store.files.read(_path(location)))


def _path(location: str) -> str:
    return f"{FOLDER}/{location}.{sys.implementation.cache_tag}.pickle"


def _described(value: Any, above: list[int]) -> Any:
    """What the value does. Its pickle would also say in which cell and process it was made."""
    if id(value) in above:
        return "recursion"
    parts: Any
    if isinstance(value, CodeType):
        parts = [value.co_code, value.co_exceptiontable, value.co_consts, value.co_names]
    elif isinstance(value, FunctionType) and _is_unimportable(value):
        used = {name: value.__globals__[name] for name in sorted(_names(value.__code__) & value.__globals__.keys())}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    elif isinstance(value, type) and _is_unimportable(value):
        parts = [
            value.__bases__,
            {name: each for name, each in vars(value).items() if callable(each) or name[0] != "_"},
        ]
    elif isinstance(value, OwnFunction) or (
        _is_unimportable(type(value)) and hasattr(value, "__dict__") and not isinstance(value, ModuleType)
    ):
        parts = [type(value), vars(value)]
    elif isinstance(value, dict | list | tuple | set | frozenset):
        parts = value.items() if isinstance(value, dict) else value
    else:
        return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
    described = [_described(part, [*above, id(value)]) for part in parts]
    return sorted(described, key=str) if isinstance(value, set | frozenset) else described


def _is_unimportable(value: Any) -> bool:
    return bool(value.__module__ == "__main__" or value.__module__ not in sys.modules or "<" in value.__qualname__)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
