"""The one form in which a proxy model reads any text, so that neither markup nor placeholders decide a comparison.

>>> plain_text(pa.array(["## Ask [us](https://a.example)\\n\\n- **Mail** [EMAIL] or <b>ann@corp.com</b>"])).to_pylist()
['Ask us Mail or']
"""

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.store.buffers import Texts
from techpulse_curation.text.markup import without_markup
from techpulse_curation.text.redaction.batches import redact_all

_PLACEHOLDER = r"\[[A-Z][A-Z_]+\]"
_TAG = r"</?[A-Za-z][\w-]*(?:\s+[\w:-]+=[^<>]*)?\s*/?>"
_LINK_TARGET = r"\]\([^()\s]*\)"
_UNDERLINE = r"[-=~^]{3,}"
# What `without_markup` leaves, since our own extractor never writes it, though an input may be Markdown already.
_INLINE_MARKUP = "|".join([_TAG, _LINK_TARGET, _UNDERLINE, r"[*\[\]`]|\b_+|_+\b"])
_SPELLINGS = {"[‘’]": "'", "[“”]": '"'}


def plain_text(texts: Texts) -> pa.Array:
    """Personal data goes from every text alike, whether or not a recipe has replaced it."""
    redacted, _ = redact_all(texts, on_failure=lambda *_: None)
    plain = pc.replace_substring_regex(without_markup(redacted), f"{_PLACEHOLDER}|{_INLINE_MARKUP}", "")
    for pattern, spelling in _SPELLINGS.items():
        plain = pc.replace_substring_regex(plain, pattern, spelling)
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(pc.utf8_normalize(plain, "NFKC")))
    return pc.binary_join(words, pa.scalar(" ", plain.type))
