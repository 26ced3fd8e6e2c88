"""The step that removes the shortcodes which a WordPress site shows as text once their plugin is gone."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch, Section, Step, terms
from techpulse_curation.store.buffers import one_array, replaced
from techpulse_curation.text.contents import OTHER_FORM

# Only known names, because configuration files and editors' notes stand in brackets too.
_EMBEDS = (
    "audio|bandcamp|brightcove|caption|contact-form|contact-form-7|dailymotion|embed|facebook|flickr|gallery|gist|"
    "googlemaps|gravityform|hulu|iframe|instagram|kickstarter|playlist|polldaddy|scribd|slideshare|slideshow|"
    "soundcloud|spotify|ted|tweet|twitter|ustream|video|vimeo|vine|wp_caption|wpforms|wpvideo|youtube"
)
_PAGE_BUILDERS = "(?:vc|et_pb|fusion|av|su|cs|mk)_[a-z0-9_]{1,40}"
_SUSPECT = rf"\[/?(?:{_EMBEDS}|{_PAGE_BUILDERS})[ =\]]"
_REST = r"[^\[\]\n]{0,4000}+"
_FOUND = re.compile(
    rf"""(?P<code> ^[ >]*+(?P<fence>```|~~~)(?s:.*?)(?:^[ >]*+(?P=fence)|\Z) | ^(?:[ ]{{4}}|\t).*+ | `[^`\n]*+` )
    | (?<!\[) \[ (?: (?P<wrapper>{_EMBEDS})\]https?://[^\s\[\]]++\[/(?P=wrapper)
        | (?:{_EMBEDS}) (?=[ ]?[\w-]{{0,40}}+=\S | [ ]https?:// | [ ]\d{{5}} ) {_REST}
        | /(?:{_EMBEDS})
        | /?{_PAGE_BUILDERS} (?:[ ]{_REST})?
    ) \] (?!\()
    """,
    re.VERBOSE | re.MULTILINE,
)
_GAP = "\0"
_EMPTIED_LINE = re.compile(rf"(?:\A|\n)[ ]*+{_GAP}[ {_GAP}]*+(?=\n|\Z)")
_AT_AN_EDGE = re.compile(
    rf"^{_GAP}[ {_GAP}]*+| ?(?<!{_GAP})(?<!{_GAP} ){_GAP}[ {_GAP}]*+(?P<end>$|(?=[.,;:!?]))?", re.M
)


class RemoveShortcodes(Step[Section]):
    """Removes WordPress's shortcodes."""

    revision = 1
    edits = terms(shortcodes="WordPress shortcodes, such as `[youtube URL]`, that were removed.")

    def apply(self, batch: Batch) -> Batch:
        texts, counts, cleared = one_array(batch.documents["text"]), np.zeros(len(batch), np.int64), []
        for row in np.flatnonzero(pc.match_substring_regex(texts, _SUSPECT).fill_null(False)).tolist():
            text, counts[row] = without_shortcodes(texts[row].as_py())
            cleared += [text] * bool(counts[row])
        # A takedown may know the text as it was with them.
        before = pc.if_else(counts > 0, texts, pa.scalar(None, texts.type))
        columns = {
            "text": replaced(texts, counts > 0, cleared),
            OTHER_FORM: pc.coalesce(batch.documents[OTHER_FORM], before),
        }
        return batch.adding(columns, edits={"shortcodes": counts})


def without_shortcodes(text: str) -> tuple[str, int]:
    """What one encloses, such as a caption's words, stays. So does all in code, and in a text about shortcodes."""
    if "shortcode" in text.lower() or _GAP in text:
        return text, 0
    marked = _FOUND.sub(lambda found: found["code"] or _GAP, text)
    if not (count := marked.count(_GAP)):
        return text, 0
    closed = _AT_AN_EDGE.sub(lambda gap: " " * _is_between_words(gap), _EMPTIED_LINE.sub("", marked))
    return re.sub(r"\n{3,}", "\n\n", closed).strip("\n"), count


def _is_between_words(gap: re.Match[str]) -> bool:
    return gap["end"] is None and gap.start() > 0 and gap.string[gap.start() - 1] != "\n"
