"""E-mail and IP addresses, and the code and version numbers that look like them."""

import ipaddress

from techpulse_curation.text.redaction.detector import Detector, Match, after, before, pattern

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏЀ-ӿ"
_LOCAL_PART = rf"(?<![{_LETTER}_%+])[{_LETTER}_][{_LETTER}_.%+'-]{{0,63}}+"
_AT = r" ?[\[({] ?(?:at|AT) ?[\])}] ?"
_DOT = r"(?:\.| ?[\[({] ?(?:dot|DOT) ?[\])}] ?)"
_EMAIL = pattern(
    rf"(?P<local>{_LOCAL_PART})(?:@|{_AT})(?P<host>(?:[{_LETTER}-]{{1,63}}+{_DOT}){{1,8}}(?P<top>[A-Za-z]{{2,24}}+))(?![\d_])"
)
_FILE_OR_UNIT = pattern(r"(?i)png|jpe?g|gif|svg|webp|avif|css|m?js|json|tsx?|html?|txt|tgz|gz|service|socket|timer")
_REMOTE_PATH_OR_CALL = pattern(r":(?:[~/]|[\w.-]+/|[\w.-]+\.git\b)|\(\)")
_URL_USER_OR_HANDLE = pattern(r"(?:://(?:[^\s/@:]*:[^\s/@]*)?|(?<!\w)@)\Z")

_IPV4 = pattern(r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\w)")
_IPV6 = pattern(r"(?<![\w:.])(?:[0-9A-Fa-f]{4}:)(?:[0-9A-Fa-f]{0,4}:){1,6}[0-9A-Fa-f]{0,4}(?![\w:]|\.\d)")
_DOCUMENTATION = [
    ipaddress.ip_network(each) for each in ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32")
]
_VERSION_CUE = (
    r"(?i:\b(?:v|ver|versions?|releases?|builds?|firmware|kernel|drivers?|patch|sections?|clause|chapter|oid)\b)"
)
_NETWORK_CUE = (
    r"(?i:(?<![a-z])(?:ips?|ipv4|address(?:es)?|addr|dns|nameservers?|resolvers?|host|gateway|ping|ssh|connect\w*|"
    r"traffic|requests?|logins?|attack\w*)(?![a-z]))|\bservers?\b|://"
)
_CUE = pattern(rf"(?P<version>{_VERSION_CUE})|{_NETWORK_CUE}")
_NAMED_VERSION = pattern(rf"(?:{_VERSION_CUE}[\s:=.\"'`]{{0,5}}|[=~<>]=|§ ?|\b[A-Z][A-Za-z]+/|[a-z]-)\Z")
_PORT_OR_MASK = pattern(r"[:/]\d{1,5}\b")


def _is_email(match: Match) -> bool:
    is_code = (
        match["local"] == "git"
        or match["host"].startswith("self.")
        or _FILE_OR_UNIT.fullmatch(match["top"])
        or _REMOTE_PATH_OR_CALL.match(after(match))
        or _URL_USER_OR_HANDLE.search(before(match))
    )
    return not is_code


def _is_public(match: Match) -> bool:
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return False
    if any(address in network for network in _DOCUMENTATION):
        return True
    # `dead::beef` is a valid address in unassigned space, and far more likely to be code.
    return address.is_global and not address.is_multicast and not (address.is_reserved and "::" in match[0])


def _is_public_ipv4(match: Match) -> bool:
    if not _is_public(match) or _NAMED_VERSION.search(before(match)):
        return False
    if _PORT_OR_MASK.match(after(match)) or not _could_be_version([int(part) for part in match[0].split(".")]):
        return True
    cues = list(_CUE.finditer(before(match)))
    return not cues[-1]["version"] if cues else bool(_CUE.search(after(match, 24)))


def _could_be_version(parts: list[int]) -> bool:
    """Like 4.2.1.3, 31.0.101.4 or 120.0.0.0, and unlike 8.8.8.8."""
    major, minor, patch, _ = parts
    small = major <= 32 and (minor == 0 or max(minor, patch) <= 30)
    return (small and len(set(parts)) > 1) or parts[2:] == [0, 0]


DETECTORS = (
    Detector("email", rf"[^ ]@[^ .]+{_DOT}|{_AT}", _EMAIL, _is_email),
    Detector("ip_address", r"\d\.\d{1,3}\.\d{1,3}\.\d", _IPV4, _is_public_ipv4),
    Detector("ip_address", r"[0-9A-Fa-f]{4}:[0-9A-Fa-f]{0,4}:", _IPV6, _is_public),
)
