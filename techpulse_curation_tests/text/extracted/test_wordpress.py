import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.extracted.wordpress import without_shortcodes
from techpulse_curation_tests.lineage.crawls import curate, page
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.text.extracted.samples import extract, take_down

PLAYER = (
    "[soundcloud url=”https://sound.example/tracks/{}″ params=”auto_play=false&hide_related=false&show_comments=true"
    "&show_user=true&show_reposts=false&visual=true” width=”100%” height=”450″ iframe=”true” /]"
)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Watch: [youtube http://v.example/watch?v=1&w=560] It is short.", "Watch: It is short."),
        ("One.\n[vimeo 109482334 w=500 h=281]\nTwo.", "One.\nTwo."),
        ("One.\n\n[youtube=https://v.example/1]\n\nTwo [polldaddy poll=76].", "One.\n\nTwo."),
        (f"{PLAYER} 2) The next one", "2) The next one"),
        ('[caption id="a_1" width="300"]A router[/caption]It failed.', "A router It failed."),
        ('[caption id="a" caption="A new router"] [/caption] It failed.', "A new router It failed."),
        ("[tweet]Routers fail[/tweet]\n\n```\na\n\n\nb\n```", "Routers fail\n\n```\na\n\n\nb\n```"),
        ("See [embed]https://v.example/1[/embed]", "See"),
        (
            '[vc_row][vc_column width="1/2"] [vc_column_text]Our story[/vc_column_text][/vc_column][/vc_row]',
            "Our story",
        ),
    ],
)
def test_a_shortcode_goes_and_the_words_around_it_stay(text, left):
    assert without_shortcodes(text)[0] == left


@pytest.mark.parametrize(
    "text",
    [
        "He showed it [video] and left [tweet deleted] in [caption 1, best 8 of 2048].",
        "The [video at 12:30] and a [youtube https://v.example](https://v.example).",
        'Write `[gallery ids="1,2"]`, or [[gallery ids="1,2"]].',
        '```\n[video src="a.mp4"]\n```\n\n    [audio src="a.mp3"]',
        "Set tab[av_len] = data[video == 1] in [su_config] of the file.",
        'The shortcode [gallery ids="1,2"] shows two pictures.',
        '[node name="Player" type="Area2D"]\n[remote "origin"]',
    ],
)
def test_notes_links_and_code_in_brackets_stay(text):
    assert without_shortcodes(text) == (text, 0)


@given(st.lists(st.sampled_from(["word", " ", "\n", ".", "[vc_row a=1]", "[/caption]", "[note]"]), max_size=20))
def test_no_word_is_lost_or_joined_to_another(pieces):
    text, count = without_shortcodes("".join(pieces))
    spaced = "".join(" " if each in ("[vc_row a=1]", "[/caption]") else each for each in pieces)
    assert "".join(text.split()) == "".join(spaced.split())
    assert (text.count("wordword"), count) == (spaced.count("wordword"), spaced.count(" ") - pieces.count(" "))


def test_an_article_is_not_dropped_for_the_players_in_it(shell):
    text = "\n".join(f"{sentence}. {PLAYER.format(n)}" for n, sentence in enumerate(article(1)[:-1].split(". ")))
    curate(shell, "a", [page("podcasts", text)], until="filtered")
    (kept,), (_,) = shell.rows("cat", "extracted"), shell.rows("cat", "filtered")
    assert kept["text"].split() == article(1).split()
    assert shell.rows("ledger", "--asset", "extracted")[0]["edits"] == {"shortcodes": 8}


def test_a_takedown_of_a_text_with_them_catches_its_copies(store):
    text = f"The router failed again at noon. {PLAYER}"
    take_down(store, text)
    assert extract(store, [{"html": f"<p>{text}</p>"}]).ledger[0]["reasons"] == ["forgotten"]
