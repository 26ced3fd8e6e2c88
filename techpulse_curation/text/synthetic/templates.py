"""The prompts: text files in which `$text` and a few other names are filled in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.store import fingerprint
from techpulse_curation.text.synthetic.settings import SyntheticSettings

JUDGE = "judge"

_BUILT_IN = Path(__file__).parent / "prompts"
_FIELD = re.compile(r"\$(text|title|date|sample|question)\b")


@dataclass(frozen=True)
class Template:
    text: str

    @property
    def version(self) -> str:
        return fingerprint(self.text)[:12]

    def fill(self, fields: Mapping[str, str]) -> str:
        """In one pass, so that a `$title` in an article stays as it is."""
        return _FIELD.sub(lambda field: fields.get(field[1], field[0]), self.text)


def read_templates(recipe: SyntheticSettings) -> dict[str, Template]:
    """Those that the recipe uses, by name."""
    files = _files_in(_BUILT_IN)
    if recipe.prompts:
        own = _files_in(Path(recipe.prompts))
        if not own:
            raise UserError(f"synthetic.prompts must be a folder of templates, but {recipe.prompts} holds no .txt file")
        if unknown := min(own.keys() - files.keys(), default=None):
            raise UserError(f"{own[unknown]} is the template of nothing; {suggestion(unknown, files)}")
        files |= own
    return {name: _read(name, files[name]) for name in [*recipe.kinds, *[JUDGE] * bool(recipe.judge_model)]}


def _files_in(folder: Path) -> dict[str, Path]:
    return {file.stem.lower(): file for file in sorted(folder.glob("[!.]*.[tT][xX][tT]"))}


def _read(name: str, file: Path) -> Template:
    try:
        text = file.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8; save it as that") from None
    needed = "sample" if name == JUDGE else "text"
    if needed not in _FIELD.findall(text):
        raise UserError(f"the template {file} does not say where ${needed} goes")
    return Template(text)
