"""A function from a notebook or a script has no module to import. It is stored as it stands, with all that it uses."""

import dis
import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from functools import _lru_cache_wrapper, cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from techpulse_curation.core.own.functions import OwnFunction
from techpulse_curation.core.own.modules import FOLDER, module_file
from techpulse_curation.errors import UserError, first_line
from techpulse_curation.store import Storage, fingerprint

PREFIX = "snapshot-"
_PYTHONS_OWN = ("__", "_abc_")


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
        location, content = PREFIX + fingerprint(_described(step, [])), _pickled(step)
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


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _lru_cache_wrapper) and _is_unimportable(value):  # It would be pickled as a mere name.
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


class _Stranger(pickle.Unpickler):
    """Loads as a process would that has neither the script nor its folder."""

    def find_class(self, module: str, name: str) -> Any:
        if module == "__main__" or _is_local(module):
            raise pickle.PicklingError(f"{name} cannot be pickled")
        return super().find_class(module, name)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _pickled(step: OwnFunction) -> bytes:
    local = {name for name in list(sys.modules) if _is_local(name)} - cloudpickle.list_registry_pickle_by_value()
    content = io.BytesIO()
    try:
        for name in local:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        _Pickler(content).dump(step)
    finally:
        for name in local:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])
    _Stranger(io.BytesIO(content.getvalue())).load()
    return content.getvalue()


def _described(value: Any, above: list[int]) -> Any:
    """What the value does. Its pickle would also say in which cell and process it was made."""
    if id(value) in above:
        return "recursion"
    parts: Any
    if isinstance(value, CodeType):
        imported = (each.argval for each in dis.get_instructions(value) if each.opname == "IMPORT_NAME")
        if name := next(filter(_is_local, imported), None):
            raise pickle.PicklingError(f"{value.co_name} imports {name} only when it is called")
        parts = [value.co_code, value.co_exceptiontable, value.co_consts, value.co_names]
    elif isinstance(value, FunctionType) and _is_unimportable(value):
        used = {name: value.__globals__[name] for name in sorted(_names(value.__code__) & value.__globals__.keys())}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    elif isinstance(value, _lru_cache_wrapper) and _is_unimportable(value):
        parts = [value.__wrapped__]
    elif isinstance(value, ModuleType) and _is_local(value.__name__):
        parts = [*_members(value)]
    elif isinstance(value, type) and _is_unimportable(value):
        parts = [value.__bases__, *_members(value)]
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


def _members(value: Any) -> Iterator[tuple[str, Any]]:
    return ((name, each) for name, each in vars(value).items() if callable(each) or not name.startswith(_PYTHONS_OWN))


def _is_unimportable(value: Any) -> bool:
    module = value.__module__
    return module == "__main__" or module not in sys.modules or "<" in value.__qualname__ or _is_local(module)


def _is_local(module: str) -> bool:
    """Whether it lies beside the script or the notebook, where workers and later commands may not find it."""
    top = module.partition(".")[0]
    files = (module_file(Path(folder).absolute(), top) for folder in {"", sys.path[0]} if top)
    origin = getattr(sys.modules.get(top), "__file__", "")
    is_beside = any(file and (top not in sys.modules or str(file) == origin) for file in files)
    return is_beside and top not in ("__main__", __name__.partition(".")[0])


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
