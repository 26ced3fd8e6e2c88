import pytest

from techpulse_curation.urls import original_url, url_key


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


@pytest.mark.parametrize(
    "capture",
    [
        "https://web.archive.org/web/20110111145835/https://a.example/b?c=d",
        "web.archive.org/web/2011id_/https:/a.example/b?c=d",
        "http://archive.org/web/20110111145835if_/https%3A%2F%2Fa.example%2Fb%3Fc%3Dd",
        "/web/20110111145835/https://a.example/b?c=d",
        "https://web.archive.org/web/2020/https://web.archive.org/web/2011/https://a.example/b?c=d",
    ],
)
def test_a_capture_has_an_original(capture):
    assert original_url(capture) == "https://a.example/b?c=d"


@pytest.mark.parametrize(
    "url",
    [
        "https://web.archive.org/web/2011*/a.example",
        "https://web.archive.org/web/20110111145835/",
        "https://archive.org/details/a",
        "https://web.archive.org.a.example/web/2011/https://b.example/",
        "/web/2011/news",
    ],
)
def test_what_is_no_capture_is_its_own_original(url):
    assert original_url(url) == url
