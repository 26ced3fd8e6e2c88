"""How a recipe names a NeMo Curator filter or modifier. Reading a name imports nothing and runs nothing."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator

_CALL = re.compile(r"(?P<path>(?:\w+[.:])+\w+) *(?P<arguments>\(.*\))?", re.DOTALL)
_SECRET = re.compile(r"(^|_)(hf_token|access_token|auth_token|secret|password|api_key)$|^token$")
_FORM = "write an import path and any literal arguments by name, in quotes: 'package.Class(min_words=80, lang=\"en\")'"


@dataclass(frozen=True)
class CuratorCall:
    name: str
    """What the ledger calls it: `curator_word_count` for `WordCountFilter`."""
    call: str
    module: str
    class_name: str
    arguments: dict[str, Any]

    @property
    def verdict_signal(self) -> str:
        return f"{self.name}_passed"


def parse_steps(calls: Iterable[str]) -> list[CuratorCall]:
    steps = []
    uses: Counter[str] = Counter()
    for call in calls:
        module, class_name, arguments = _parse(call)
        name = "curator_" + re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name.removesuffix("Filter")).lower()
        uses[name] += 1
        steps.append(
            CuratorCall(name if uses[name] == 1 else f"{name}_{uses[name]}", call, module, class_name, arguments)
        )
    return steps


def _parse(call: str) -> tuple[str, str, dict[str, Any]]:
    parts = _CALL.fullmatch(call.strip())
    if parts is None:
        raise ValueError(_FORM)
    module, _, class_name = parts["path"].replace(":", ".").rpartition(".")
    return module, class_name, _literal_arguments(parts["arguments"] or "()")


def _literal_arguments(bracketed: str) -> dict[str, Any]:
    try:
        match ast.parse(f"step{bracketed}", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[], keywords=keywords) if all(each.arg for each in keywords):
                return {str(each.arg): ast.literal_eval(each.value) for each in keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(_FORM)


def _validated(call: str) -> str:
    _, _, arguments = _parse(call)
    if secret := next(filter(_SECRET.search, arguments), None):
        raise ValueError(f"{secret} would be stored with the recipe; pass it in the environment, as HF_TOKEN for one")
    return call.strip()


StepCall = Annotated[str, AfterValidator(_validated)]
