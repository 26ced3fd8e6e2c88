"""Tidies what stands in a caption's place, and tells whether it says anything about a picture."""

import html
import re

LONGEST_CAPTION = 4000
"""In characters. It has room for the long descriptions of some training sets."""

_ENTITY = re.compile(r"&#?\w{1,32};")
_INLINE = "a|b|br|cite|div|em|font|i|p|small|span|strong|sub|sup|u"
_TAG = re.compile(rf"</?({_INLINE})(?:\s[^<>]*)?/?>", re.IGNORECASE)
# A lone opening tag stays, since a technical caption may well be about one.
_SIGN_OF_MARKUP = re.compile(rf"</(?:{_INLINE})>|<br ?/>|\S<br>", re.IGNORECASE)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]")
_CLICK = (
    r"(?:click|tap)(?: (?:on|the|this|here|image|picture|photo)){0,3} (?:to|for)"
    r"(?: (?:a|the|see|view|open)){0,2} (?:enlarge|expand|zoom|larger|bigger|full)"
    r"(?: (?:in|it|image|picture|photo|view|version|size)){0,2}"
)
_INVITATION = re.compile(
    rf"^enlarge ?/|[(\[]{_CLICK}\.?[)\]]|^{_CLICK}(?:[.:]| [-|/])|(?:(?<=[.!?])| [-|/]) {_CLICK}\.?$|^{_CLICK}$",
    re.IGNORECASE,
)

_WORD = re.compile(r"[^\W\d_]+")
_FILLERS = frozenset(
    """a adjacent alt am an at attachment automatic automatically available avatar background banner blank caption
    click copy cover default description download dsc dscf dscn embedded empty enlarge false featured fig figure file
    for full gallery generated gif graphic header here hero icon illustration image images img inline jpeg jpg large
    larger link loading logo main n nan no none not null object of open p pasted photo photograph pic picture pixel
    placeholder pm png post preview profile provided pxl refer related scaled screen screenshot see shot size slide
    small spacer text the this thumb thumbnail title to true undefined unknown unnamed untitled view x zoom
    abbildung afbeelding bild bildschirmfoto foto imagem imagen immagine изображение картинка фото
    图 图片 圖片 画像 写真 사진 이미지""".split()  # noqa: SIM905
)
_ADDRESS = re.compile(r"(?:https?://|//|www\.|data:)\S+|\{\{.*\}\}|\$\{.*\}|%\w+%", re.IGNORECASE)
_ENDING = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|hei[cf]|bmp|tiff?|svg|ico)(?:\?\S{0,200})?$", re.IGNORECASE)
_LEADS_TO_A_NAME = frozenset(["as", "called", "file", "from", "in", "into", "named", "of", "to"])
_MOST_WORDS_OF_A_NAME = 12

_CREDIT = re.compile(
    r"(?:©|\(c\)|copyright\b|courtesy\b|(?:(?:photo(?:graph)?|image|picture|illustration|screenshot|foto|bild)s?"
    r"(?: ?:| (?:credits?|by|courtesy|source|via)\b)|(?:credits?|source|quelle) ?:))",
    re.IGNORECASE,
)
_AGENCY = re.compile(
    r"(?:^|/ ?|via )(?:getty(?: images)?|reuters|afp|ap(?: photo)?|dpa|epa|bloomberg|shutterstock|istock(?:photo)?"
    r"|alamy|unsplash|pexels|pixabay|flickr|adobe stock|wikimedia commons)(?:\.com)? ?(?:/|$)",
    re.IGNORECASE,
)
_MOST_WORDS_BESIDE_AN_AGENCY = 7
_IN_A_CREDIT = frozenset(
    """all and author by co com courtesy da de der for from in licence license licensed of on org reserved rights s the
    under van via von""".split()  # noqa: SIM905
)


def tidied(text: str) -> str:
    """On one line, without markup or an invitation to click. It may still be too long."""
    text = text.strip()[: 2 * LONGEST_CAPTION]
    if _SIGN_OF_MARKUP.search(text):
        text = _TAG.sub(lambda tag: " " if tag[1].lower() in ("br", "div", "p") else "", text)
    for _ in range(2 if "&" in text else 0):  # Many sites escape twice.
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = " ".join(_INVISIBLE.sub("", text).split())
    return " ".join(_INVITATION.sub("", text).split())


def shortened(caption: str) -> str:
    """At the end of a sentence or a word, if one is near, so that redaction meets no half of an address."""
    if len(caption) <= LONGEST_CAPTION:
        return caption
    ends = (caption.rfind(gap, LONGEST_CAPTION * 3 // 4, LONGEST_CAPTION) for gap in (". ", " "))
    return caption[: next((end + 1 for end in ends if end > 0), LONGEST_CAPTION)].rstrip()


def is_junk(caption: str) -> bool:
    """Of a tidied caption: it is a stock word, a number, a file's name, an address or a bare credit."""
    return (
        _FILLERS.issuperset(_WORD.findall(caption.lower()))
        or bool(_ADDRESS.fullmatch(caption))
        or _is_file_name(caption)
        or _is_credit(caption.strip("()[]. "))
    )


def is_slug(caption: str) -> bool:
    """A page's software makes these of a file's name. Among an input's own captions, one may be a class's label."""
    if " " in caption or not caption.isascii():
        return False
    return "_" in caption or caption.count("-") > 1 or (len(caption) >= 12 and sum(map(str.isdigit, caption)) >= 4)


def _is_file_name(caption: str) -> bool:
    words = caption.split()
    is_mentioned = len(words) > 2 and words[-2] in _LEADS_TO_A_NAME
    return len(words) <= _MOST_WORDS_OF_A_NAME and not is_mentioned and bool(_ENDING.search(words[-1]))


def _is_credit(caption: str) -> bool:
    """Nothing but names follows, whereas "Photo: engineers test the chip" describes something."""
    opening = _CREDIT.match(caption)
    is_short = len(caption.split()) <= _MOST_WORDS_BESIDE_AN_AGENCY and "," not in caption
    if not (opening or (is_short and _AGENCY.search(caption))):
        return False
    names = caption[opening.end() if opening else 0 :]
    words = _WORD.findall(names)
    is_one_name = names.isascii() and len(names.split()) == 1
    return is_one_name or (
        len(words) <= _MOST_WORDS_OF_A_NAME and all(word[0].isupper() or word in _IN_A_CREDIT for word in words)
    )
