"""Writes small PDF files, with each line where a test puts it. Places are in points from the page's top left."""

import hashlib
import math
import textwrap
import zlib

WIDTH, HEIGHT = 612, 792
PITCH = 12
PICTURE = b"q 612 0 0 792 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G ID \x10\x80\x80\x10 EI Q"

_ENCODING = b"/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/fi/fl]>>"
_FONTS = b"".join(
    b"/%s<</Type/Font/Subtype/Type1/BaseFont/%s%s>>" % (name, name, _ENCODING)
    for name in (b"Helvetica", b"Helvetica-Bold", b"Times-Roman", b"Courier")
)
_UNMAPPED_FONT = (
    b"/Unmapped<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font"
    b"/Subtype/CIDFontType2/BaseFont/X/DW 500/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
)
_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")


def line(text, x=72, y=100, size=10, font="Helvetica", degrees=0):
    if font == "Unmapped":  # The glyphs' numbers, as most TrueType fonts have them.
        codes = b"".join((ord(character) - 29).to_bytes(2) for character in text)
    else:
        codes = text.replace("ﬁ", "\x01").replace("ﬂ", "\x02").encode("cp1252")
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix = " ".join(f"{each:.3f}" for each in (cos, sin, -sin, cos, x, HEIGHT - y))
    return f"BT /{font} {size} Tf {matrix} Tm <{codes.hex()}> Tj ET".encode()


def lines(texts, x=72, y=100, pitch=PITCH, **style):
    return [line(text, x, y + at * pitch, **style) for at, text in enumerate(texts) if text]


def wrapped(paragraphs, letters):
    """With an empty line between paragraphs."""
    return "\n\n".join(textwrap.fill(each, letters, break_on_hyphens=False) for each in paragraphs).split("\n")


def pdf(*pages, info=None, password=None, rotate=0):
    """Each page is a list of what to draw. With a password, even an empty one, it is encrypted with 40-bit RC4."""
    key, trailer = _encryption(password) if password is not None else (None, b"")
    kids = b" ".join(b"%d 0 R" % (5 + 2 * at) for at in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 %d %d]/Rotate %d>>" % (kids, len(pages), WIDTH, HEIGHT, rotate),
        b"<<%s>>" % "".join(f"/{k}<feff{v.encode('utf-16-be').hex()}>" for k, v in (info or {}).items()).encode(),
        b"<<%s>>" % (_FONTS + _UNMAPPED_FONT),
    ]
    for page in pages:
        number, stream = len(objects) + 2, zlib.compress(b"\n".join(page))
        if key:
            stream = _rc4(hashlib.md5(key + number.to_bytes(5, "little")).digest()[:10], stream)
        objects.append(b"<</Type/Page/Parent 2 0 R/Resources<</Font 4 0 R>>/Contents %d 0 R>>" % number)
        objects.append(b"<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (len(stream), stream))
    content, table = bytearray(b"%PDF-1.4\n"), [b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)]
    for number, body in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % len(content))
        content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = b"trailer\n<</Size %d/Root 1 0 R/Info 3 0 R%s>>\nstartxref\n%d\n" % (len(objects) + 1, trailer, len(content))
    return b"".join([content, *table, end, b"%%EOF\n"])


def _encryption(password):
    user = (password.encode() + _PADDING)[:32]
    owner = _rc4(hashlib.md5((b"owner" + _PADDING)[:32]).digest()[:5], user)
    key = hashlib.md5(user + owner + (-64).to_bytes(4, "little", signed=True) + b"id").digest()[:5]
    entries = f"/Filter/Standard/V 1/R 2/P -64/O<{owner.hex()}>/U<{_rc4(key, _PADDING).hex()}>"
    return key, f"/Encrypt<<{entries}>>/ID[(id)(id)]".encode()


def _rc4(key, message):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    result, j = bytearray(), 0
    for count, byte in enumerate(message, 1):
        i = count % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        result.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(result)
