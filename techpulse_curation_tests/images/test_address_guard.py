"""The guard, as a pure function of strings. Nothing here can open a socket or look up a name."""

from ipaddress import IPv4Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.failures import FetchFailure
from techpulse_curation.sources.fetching.guard import AddressGuard, is_public, literal_address
from techpulse_curation.sources.fetching.rows import stored_url
from techpulse_curation.sources.fetching.settings import FetchSettings

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16 169.254.169.254
    172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 233.1.1.1 240.0.0.1
    255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 ::ffff:0:a00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::808:808 2002:7f00:1::
    2001::1 2001:db8::1 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1
""".split()  # noqa: SIM905
PUBLIC = ["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]


def admits(allowed, address, host="pictures.example"):
    try:
        return bool(AddressGuard.allowing(allowed).admitted(host, [ip_address(address)]))
    except FetchFailure:
        return False


def test_only_public_addresses_pass_unless_all_are_allowed():
    assert [each for each in NOT_PUBLIC + PUBLIC if admits(False, each)] == PUBLIC
    assert all(admits(True, each) for each in NOT_PUBLIC)


@given(st.integers(0, 2**32 - 1) | st.sampled_from([int(ip_address(each)) for each in NOT_PUBLIC if ":" not in each]))
def test_every_spelling_of_an_address_has_the_same_verdict(number):
    plain, (a, b, c, d) = IPv4Address(number), number.to_bytes(4)
    same = [str(number), hex(number), f"0{number:o}", f"0{a:o}.{b}.0X{c:x}.{d}", f"{a}.{number % 2**24}", f"{plain}."]
    groups = f"{number >> 16:x}:{number % 2**16:x}"
    wrapped = [f"[::ffff:{plain}]", f"[64:ff9b::{groups}]", f"[2002:{groups}::1]"]
    found = [literal_address(WebAddress.parse(f"http://{host}/a").host) for host in same + wrapped]
    assert set(found[: len(same)]) == {plain}
    assert {is_public(each) for each in found} == {is_public(plain)}


def test_a_list_allows_its_own_networks_and_hosts_and_no_others():
    allowed = ["10.1.0.0/16", "127.0.0.1", "[fd00::1]", "Pictures.Internal"]
    tried = [
        "10.1.2.3",
        "::ffff:10.1.2.3",
        "127.0.0.1",
        "fd00::1",
        "10.2.0.1",
        "127.0.0.2",
        "fd00::2",
        "2002:a01:203::",
    ]
    assert [each for each in tried if admits(allowed, each)] == tried[:4]
    assert admits(allowed, "192.168.0.1", "pictures.internal.")
    assert not admits(allowed, "192.168.0.1", "other.pictures.internal")


def test_of_a_name_with_both_kinds_of_address_only_the_public_ones_are_used():
    found = list(map(ip_address, ["10.0.0.1", "8.8.8.8", "fe80::1"]))
    assert AddressGuard().admitted("pictures.example", found) == [found[1]]


@pytest.mark.parametrize(
    "url",
    ["", "a.png", "//a.example/a", "file:///a", "ftp://a.example/a", "data:image/png,a", "http://", "http://a b/",
     "http://a.example:99999/", "http://[::1", "http://a..example/", "http://a.example/" + "a" * 9000],
    ids=lambda url: url[:30],
)  # fmt: skip
def test_only_web_addresses_are_taken(url):
    with pytest.raises(FetchFailure, match="bad_url"):
        WebAddress.parse(url)


def test_an_address_is_read_as_a_browser_reads_it():
    address = WebAddress.parse(" HTTPS://WWW.Bücher.example:443/a b/../ü\r\n.png?q=é#top ")
    assert address.url == "https://www.xn--bcher-kva.example/%C3%BC.png?q=%C3%A9"
    assert address.site == "xn--bcher-kva.example"
    assert WebAddress.parse("http://a.example\\@b.example/").host == "a.example"


@given(st.text("htp:/[]@\\.%0x1aü\0 #?\n", max_size=24))
def test_any_text_is_an_address_that_parses_back_to_itself_or_is_refused(rest):
    for read in (WebAddress.parse("http://a.example/b/c").following, lambda text: WebAddress.parse(f"http://{text}")):
        try:
            address = read(rest)
        except FetchFailure:
            continue
        assert WebAddress.parse(address.url).origin == address.origin
        assert all("!" <= each <= "~" for each in address.url)


def test_a_stored_address_has_no_secret_and_still_tells_files_apart():
    assert (
        stored_url("https://me:pw@a.example/a.jpg?w=9&X-Amz-Signature=s&X-Amz-Date=1") == "https://a.example/a.jpg?w=9"
    )
    one, other = (stored_url(f"https://a.example/image.php?key={key}") for key in ("hunter1", "hunter2"))
    assert one != other
    assert "hunter" not in one


def test_the_keys_are_read_as_people_write_them():
    def allowed(typed):
        return FetchSettings(fetch=True, fetch_private=typed).fetch_private

    assert allowed("127.0.0.1, B.internal") == allowed(["b.internal", "127.0.0.1/32"]) == ("127.0.0.1/32", "b.internal")
    assert [allowed(each) for each in (True, "true", [], "False")] == [True, True, False, False]
    for mistake in ("10.0.0.0/33", "http://a.internal", "*.internal", "127.1", 1):
        with pytest.raises(ValidationError):
            allowed(mistake)
    with pytest.raises(ValidationError, match="fetch_rate has no effect without fetch"):
        FetchSettings(fetch_rate=9)
    assert FetchSettings(fetch=True, fetch_rate=9).essential() == FetchSettings(fetch=True).essential()
