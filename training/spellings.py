"""Lists the English words, with and without a hyphen, by which the PDF reader joins lines.

A spelling counts once for each document, and only where it stands between spaces.
"""

import re
from collections import Counter

from benchmarks.data import arguments, read_texts
from techpulse_curation.text.raw.formats.pdf.hyphens import SPELLINGS

SETS = ("text/technews", "labelled/web-topics", "labelled/bbc")

_SPELLING = re.compile(r"(?<= )[A-Za-z][a-z]{1,24}(?:-[a-z]{2,24})?(?=[,.]? )")
_RARE, _COMMON = 6, 60  # Documents.


def spellings(texts: set[str]) -> list[str]:
    documents, in_lower_case = Counter[str](), Counter[str]()
    for text in texts:
        found = set(_SPELLING.findall(text))
        documents.update({each.lower() for each in found})
        in_lower_case.update(filter(str.islower, found))

    def is_listed(word: str) -> bool:
        count = documents[word]
        if "-" in word:  # Some publishers close every compound, so the hyphen need not be in the majority.
            return count >= max(_RARE, documents[word.replace("-", "")] / 3)
        # What is short and seldom in lower case is an abbreviation or a name, and more often a syllable.
        is_ordinary = in_lower_case[word] > count / 10 or len(word) > (4 if count >= _COMMON else 6)
        return is_ordinary and count >= (_RARE if len(word) > 3 else _COMMON)

    return sorted(filter(is_listed, documents))


def main() -> None:
    data = arguments(__doc__).parse_args().data
    found = spellings({text for name in SETS for text in read_texts(data, name) if text})
    SPELLINGS.write_text("\n".join(found) + "\n", "utf-8")
    print(f"{len(found):,} spellings")


if __name__ == "__main__":
    main()
