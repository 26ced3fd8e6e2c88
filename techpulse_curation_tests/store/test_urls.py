import pytest

from techpulse_curation.urls import url_key


@pytest.mark.parametrize(
    "spelling", ["https://bücher.de/a b", "HTTP://www.BÜCHER.de:80/a%20b/#top", "xn--bcher-kva.de/a%20b"]
)
def test_the_spellings_of_one_address_have_one_key(spelling):
    assert url_key(spelling) == "xn--bcher-kva.de/a b"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("a.example:443?q", "a.example?q"),
        ("//a.example:8080/", "a.example:8080"),
        ("a.example:80:443/b:80", "a.example:80/b:80"),
    ],
)
def test_only_a_default_port_is_left_out(url, key):
    assert url_key(url) == key
