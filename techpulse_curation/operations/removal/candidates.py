"""Finds the documents that mention a text, such as a name or an e-mail address, for a person to choose from."""

import re
from functools import partial
from html.entities import codepoint2name
from unicodedata import normalize
from urllib.parse import quote

import numpy as np
import pyarrow.compute as pc

from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.operations.removal.results import Candidates
from techpulse_curation.pipelines import RELEASES, assets_having
from techpulse_curation.store import Storage, StoredFile
from techpulse_curation.store.tombstones import Identity
from techpulse_curation.text.redaction.escapes import ESCAPE, unescaped

MAX_CHARACTERS = 2000

_COLUMNS = ("text", "html", "title", "url", "canonical_url", "source_id", "carried")
_SPELLINGS = {
    "'’": "(?:['’]|&rsquo;|&#8217;)",
    "@": r"(?:@| ?[\[({] ?at ?[\])}] ?)",
    ".": r"(?:\.| ?[\[({] ?dot ?[\])}] ?)",
}


def containing(store: Storage, runner: Runner, text: str) -> Candidates:
    """Whatever its case, spacing or Unicode form, and also behind escapes such as `%40` or `[at]`."""
    if not text.strip() or len(text) > MAX_CHARACTERS:
        raise UserError(f"--containing takes a text of 1 to {MAX_CHARACTERS:,} characters")
    pattern = r"[\s\pZ]+".join("".join(map(_spellings, word)) for word in normalize("NFC", text).split())
    # Later assets of a crawl have no words that these lack, but a release may outlive its crawls.
    assets = [*RELEASES.assets, *reversed(assets_having("screens_takedowns"))]
    files = [shard.documents for manifest in store.current_manifests(assets) for shard in manifest.filled_shards]
    in_files = runner.mapper("search", sum(file.size for file in files))(partial(_look, store, pattern), files)
    found = {each.id: each for identities in in_files for each in identities}
    advice = f"Documents that mention it: {len(found):,}. Nothing was changed."
    advice += " Keep the lines that should go in a file, and give it to --from." if found else ""
    return Candidates(sorted(found.values(), key=lambda document: (document.crawl, document.id)), advice=[advice])


def _spellings(character: str) -> str:
    if usual := next((each for typed, each in _SPELLINGS.items() if character in typed), None):
        return usual
    if character.isascii():
        return re.escape(character)
    entity = f"&(?:#{ord(character)}|#x0*{ord(character):x}|{codepoint2name.get(ord(character), '#')});"
    return f"(?:{character}|{re.escape(normalize('NFD', character))}|{quote(character)}|{entity})"


def _look(store: Storage, pattern: str, file: StoredFile) -> list[Identity]:
    documents = store.read_table(file)
    found = np.zeros(documents.num_rows, dtype=bool)
    for column in (documents[name].fill_null("") for name in _COLUMNS if name in documents.column_names):
        found |= np.asarray(pc.match_substring_regex(column, pattern, ignore_case=True))
        if len(escaped := np.flatnonzero(pc.match_substring_regex(column, ESCAPE))):
            plain = list(map(unescaped, column.take(escaped).to_pylist()))
            found[escaped] |= np.asarray(pc.match_substring_regex(plain, pattern, ignore_case=True))
    return list(map(Identity.of, documents.select(Identity._fields).filter(found).to_pylist()))
