"""The base of every asset's part of the recipe."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationInfo

from techpulse_curation.places import expanded
from techpulse_curation.store.rules import Rule


class Section(BaseModel):
    """A field's docstring is its documentation in the Launchpad and in docs/recipe.md."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, validate_default=True
    )

    def rules(self) -> tuple[Rule, ...]:
        """The thresholds that the runner applies to the stage's signals."""
        return ()

    def threshold_keys(self) -> set[str]:
        """The keys whose present values nothing but `rules` needs, so that `whatif` can try them on stored signals."""
        return set()


def _anchored(location: str, info: ValidationInfo) -> str:
    if re.match(r"\w+://([^/]*@|[^?]*\?)", location):
        raise ValueError("a recipe is stored and published, so an address in it may have no password or query")
    path = (info.context or {}).get("folder", Path.cwd()) / expanded(location)
    return str(path.resolve()) if location and path.exists() else location


Location = Annotated[str, AfterValidator(_anchored)]
"""A file, hub id or URI. A file's path is made absolute, because the recipe is used again from other folders."""

Share = Annotated[float, Field(ge=0, le=1)]

_COUNT = re.compile(r"(\d[\d,_]{0,20}(?:\.\d+)?(?:e\+?\d\d?)?) ?([kmb]?)")
_FACTORS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def _count(value: Any) -> Any:
    """YAML leaves 2.5M, 1e6 and 50,000 as strings."""
    if isinstance(value, str) and (found := _COUNT.fullmatch(value.strip().lower())):
        if re.search(r",(?!\d{3}(?!\d))", found[1]):
            raise ValueError("a comma may only separate thousands")
        return Decimal(re.sub("[,_]", "", found[1])) * _FACTORS[found[2]]
    return value


Count = Annotated[PositiveInt, BeforeValidator(_count)]
