"""The source of a user's module. The store keeps a copy, so that it runs on machines that lack its files."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import CodeType, ModuleType
from typing import Any, Self

from techpulse_curation.errors import UserError
from techpulse_curation.store import Storage, Versioned, fingerprint

FOLDER = "steps"
_ONE_AT_A_TIME = RLock()


class SourceCode(Versioned):
    location: str
    """A file's path, or a module's name."""
    root: str
    modules: tuple[tuple[str, str, str], ...]
    """The name, path and text of the module, and then of each that it imports from the same folder or package."""

    @classmethod
    def find(cls, store: Storage, location: str) -> Self:
        """Runs none of it."""
        is_file, top = location.endswith(".py"), location.partition(".")[0]
        spec = None
        with suppress(ValueError):
            spec = None if is_file else find_spec(top)
        places = [location] if is_file else spec and (spec.submodule_search_locations or [str(spec.origin)])
        root = Path(str(next(iter(places or [""])))).parent
        name, file = (
            (Path(location).stem.replace(".", "_"), Path(location))
            if is_file
            else (location, module_file(root, location))
        )
        if places and file and file.is_file():
            modules: dict[str, tuple[str, str, str]] = {}
            _gather(root, name, file, modules)
            return cls(location=location, root=str(root), modules=tuple(modules.values()))
        if store.files.exists(_copy_path(location)):
            return cls.parse(store.files.read(_copy_path(location)), store.files.location(_copy_path(location)))
        raise UserError(f"there is no {'file' if is_file else 'module'} {location} to take a step from")

    @property
    def digest(self) -> str:
        return fingerprint([text for _, _, text in self.modules])

    def keep(self, store: Storage) -> None:
        store.files.write(_copy_path(self.location), self.dump())

    @contextmanager
    def imported(self) -> Iterator[ModuleType]:
        """Inside the block, these modules stand in for any of the same names, also for an import in a function."""
        importer = _importer(self)
        with _ONE_AT_A_TIME:
            if any(isinstance(each, _Importer) for each in sys.meta_path):
                raise UserError('it starts a run when it is imported; put that under `if __name__ == "__main__":`')
            earlier = importer.swap(importer.loaded)
            sys.path += [self.root] * (self.root not in sys.path)  # For imports that its text does not spell out.
            sys.meta_path.insert(0, importer)
            try:
                yield import_module(self.modules[0][0])
            finally:
                sys.meta_path.remove(importer)
                importer.loaded = importer.swap(earlier)


def _copy_path(location: str) -> str:
    return f"{FOLDER}/{fingerprint(location)}.json"


def module_file(root: Path, name: str) -> Path | None:
    stem = root.joinpath(*name.split("."))
    return next(filter(Path.is_file, (stem / "__init__.py", stem.with_name(f"{stem.name}.py"))), None)


def _gather(root: Path, name: str, file: Path, found: dict[str, tuple[str, str, str]]) -> None:
    try:
        found[name] = name, str(file), decode_source(file.read_bytes())
        tree = ast.parse(found[name][2], file.name)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file} is not valid Python: {error}") from None
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    for parts in (each.split(".") for each in (name, *_imports(tree, package))):
        # The libraries that are installed beside a user's package are no part of it.
        is_library = parts[0] == __name__.partition(".")[0] or (
            root.name.endswith("-packages") and parts[0] != name.partition(".")[0]
        )
        for each in (".".join(parts[: end + 1]) for end in range(len(parts)) if not is_library):
            if each not in found and (other := module_file(root, each)):
                _gather(root, each, other, found)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


class _Importer(MetaPathFinder, SourceFileLoader):  # type: ignore[misc]
    """Imports the very text that the version hashes, and not what this process or a `.pyc` has from earlier."""

    def __init__(self, code: SourceCode) -> None:
        super().__init__(*code.modules[0][:2])
        self.modules = {name: (text, path) for name, path, text in code.modules}
        self.loaded: dict[str, ModuleType] = {}

    def swap(self, others: dict[str, ModuleType]) -> dict[str, ModuleType]:
        present = {name: sys.modules.pop(name) for name in self.modules if name in sys.modules}
        sys.modules.update(others)
        return present

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if fullname not in self.modules:
            return None
        file = Path(self.modules[fullname][1])
        folders = [str(file.parent)] if file.name == "__init__.py" else None
        return spec_from_file_location(fullname, file, loader=self, submodule_search_locations=folders)

    def get_code(self, fullname: str) -> CodeType:
        return compile(*self.modules[fullname], "exec")


_importer = cache(_Importer)
