"""Turns web crawls into clean training text, and records why each document is in or out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from techpulse_curation.api.store import Store
    from techpulse_curation.core.own.functions import Document, edit, signal
    from techpulse_curation.errors import UserError
    from techpulse_curation.orchestration.graph import build_definitions

__all__ = ["Document", "Store", "UserError", "build_definitions", "edit", "signal"]

_HOMES = {"Store": "api.store", "UserError": "errors", "build_definitions": "orchestration.graph"}


def __getattr__(name: str) -> Any:
    """Imports a name when it is first used, so that a training script or a kernel loads none of the rest."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'core.own.functions')}"), name)


def __dir__() -> list[str]:
    return __all__
