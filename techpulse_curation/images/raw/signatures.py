"""Tells a picture by its first bytes or by its name. Whether it can be decoded is for `extracted` to say."""

import re

SUFFIXES = frozenset(
    "apng avif bmp gif heic heif hif ico jfif jpe jpeg jpg jxl png svg svgz tif tiff webp".split()  # noqa: SIM905
)

_SIGNATURE = re.compile(
    rb"""
    \xff\xd8\xff | \x89PNG | GIF8[79]a | RIFF....WEBP | ....ftyp(?:avi[fs]|hei[cxms]|hev[cx]|mif1|msf1)
    | II\*\0 | MM\0\* | BM....\0\0\0\0....[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0 | \0\0\x01\0[\x01-\x20]\0...\0
    | \0\0\0\x0cJXL
    | (?:\xef\xbb\xbf)? (?: \s++ | <\?xml[^>]*+> | <!--(?>.*?-->) | <!DOCTYPE\ svg[^>]*+> )*+ <svg[\s>]
    """,
    re.DOTALL | re.VERBOSE,
)
_SUFFIX = re.compile(r"[^?#]*\.(\w+)(?:[?#]|\Z)")


def looks_like_picture(content: bytes) -> bool:
    return _SIGNATURE.match(content, 0, 4096) is not None


def is_named_like_picture(address: str) -> bool:
    found = _SUFFIX.match(address)
    return found is not None and found[1].lower() in SUFFIXES
