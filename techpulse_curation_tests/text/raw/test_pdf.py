"""All texts here are model-written."""

import gzip
import os
import random
import signal

import pytest

from techpulse_curation.engine import isolation
from techpulse_curation.text.raw.formats.pdf import document, payload
from techpulse_curation.text.raw.formats.pdf.document import read_pdf
from techpulse_curation.text.raw.formats.pdf.metadata import real_date, real_title
from techpulse_curation_tests.text.raw.pdfs import PICTURE, PITCH, line, lines, pdf, wrapped
from techpulse_curation_tests.text.raw.samples import drops, payloads, read_inputs, response, warc_record, write
from techpulse_curation_tests.text.raw.server import Server

WORDS = """the a each cache writes reads pages to disk when its queue is full and no worker holds lock on that index so
replicas can answer from memory while leader compacts older segments into one sorted file""".split()  # noqa: SIM905
SENTENCE = "The cache writes its pages to disk."
SIMPLE = pdf([line(SENTENCE)])


def paragraphs(seed, count=1, words=45):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=words)).capitalize() + "." for _ in range(count)]


def body(seed):
    return lines(wrapped(paragraphs(seed, 2), 90))


def bodies(count):
    return "\n\n".join(paragraph for seed in range(count) for paragraph in paragraphs(seed, 2))


def text_of(*pages, **options):
    return read_pdf(pdf(*pages, **options)).text


def in_columns(texts, count, y, skew=0, **style):
    rows = wrapped(texts, 88 // count)
    height = -(-len(rows) // count)
    starts = [(rows[at * height : (at + 1) * height], 60 + at * 500 / count, y + at * skew) for at in range(count)]
    return [each for start in starts for each in lines(*start, **style)], y + height * PITCH


@pytest.mark.parametrize("seed", range(16))
def test_columns_are_read_in_order_whatever_the_order_in_the_file(seed):
    chance = random.Random(seed)
    count, skew = chance.choice([2, 3]), chance.choice([0, 0, 5])
    font = chance.choice(["Helvetica", "Times-Roman"])
    abstract, upper, lower = paragraphs(seed), paragraphs(seed + 100, 3), paragraphs(seed + 200, 2)
    caption = chance.choice(["", "Figure 1: Reads.", f"Figure 1: {paragraphs(seed, words=17)[0]}"])
    first, end = in_columns(upper, count, 190, skew, font=font)
    second, _ = in_columns(lower, count, end + 110, skew, font=font)
    page = [line("A Study of Caches", 220, 90, 18), *lines(wrapped(abstract, 95), 90, 120), *first, *second]
    page += lines([caption], 60, end + 80, size=9)
    chance.shuffle(page)
    assert text_of(page).split() == " ".join(["A Study of Caches", *abstract, *upper, caption, *lower]).split()


def test_a_short_heading_divides_two_sets_of_columns():
    first, end = in_columns(paragraphs(1, 2), 2, 100)
    second, _ = in_columns(paragraphs(2, 2), 2, end + 44)
    page = [*second, line("Results", 60, end + 20, 14), *first]
    assert text_of(page).split() == " ".join([*paragraphs(1, 2), "Results", *paragraphs(2, 2)]).split()


def test_a_paragraph_goes_on_across_columns_pages_and_a_footnote():
    (text,) = paragraphs(1, words=200)
    rows, note = wrapped([text], 45), "1 This was measured twice."
    first = [*lines(rows[:8]), *lines(rows[8:16], 320), line(note, y=230, size=8)]
    assert text_of(first, lines(rows[16:])) == f"{text}\n\n{note}"


def test_a_line_that_overruns_the_gutter_does_not_end_the_columns():
    left, right = (wrapped(paragraphs(seed, words=70), 45) for seed in (1, 2))
    left[4] = "m" * 29 + " on"
    assert text_of([*lines(left), *lines(right, 330)]).split() == " ".join(left + right).split()


def test_an_indent_begins_a_paragraph():
    texts = paragraphs(3, 3)
    rows = [(row, at) for text in texts for at, row in enumerate(wrapped([text], 70))]
    page = [line(row, 72 if at else 87, 100 + PITCH * number) for number, (row, at) in enumerate(rows)]
    assert text_of(page) == "\n\n".join(texts)


def test_a_drop_cap_begins_its_paragraph():
    rows = wrapped(["he " + paragraphs(5)[0].lower()], 70)
    page = [line("T", 72, 112, 28), *lines(rows[:2], 90), *lines(rows[2:], y=124)]
    assert text_of(page) == "T" + " ".join(rows)


def test_an_entry_in_the_contents_loses_its_dots():
    assert text_of(lines(["1 Reads . . . . . . . . 3", "2 Writes ............ 14"])) == "1 Reads 3\n2 Writes 14"


def test_tables_and_lists_keep_their_rows():
    rows = [("Name", "Reads", "Notes"), ("cache", "120", "kept in memory"), ("disk", "7", "sorted"), ("log", "9", "-")]
    table = [each for at, cells in enumerate(zip(*rows, strict=True)) for each in lines(cells, 72 + 150 * at)]
    items = ["• reads come first", "• writes wait for them"]
    assert text_of([*table, *lines(items, y=200)]) == "\n".join([*map(" ".join, rows), "", *items])


def test_a_listing_keeps_its_lines():
    code = ["def size(pages):", "    total = base -", "        spare  # in bytes", "", "    return total"]
    numbers = lines("12345", 55, 130, size=6)
    page = [line(SENTENCE), *lines(code, y=130, font="Courier"), *numbers, *lines(wrapped(paragraphs(1), 90), y=210)]
    assert text_of(page) == "\n".join([SENTENCE, "", "```", *code, "```", "", *paragraphs(1)])


def test_typewritten_prose_is_no_listing():
    texts = paragraphs(4, 2)
    assert text_of(lines(wrapped(texts, 70), font="Courier")) == "\n\n".join(texts)


@pytest.mark.parametrize("count", [2, 3, 6])
@pytest.mark.parametrize(
    "heads",
    [
        lambda n: [line("Journal of Storage", y=40), line(str(n), 300, 760)],
        lambda n: [line(f"Page {n} of 6", 280, 750), line("Internal report, 2026", y=762, size=8)],
        lambda n: [line("Caches" if n % 2 else "The authors", 250, 50), line(str(n + 210), 540 if n % 2 else 60, 50)],
        lambda n: [line(["Reads", "Writes", "Locks", "Logs", "Disks", "Costs"][n - 1], y=45, size=8)],
        lambda n: [line(f"- {n} -", 290, 700)] * (n > 1),
        lambda n: [line(["i", "ii", "iii", "iv", "v", "vi"][n - 1], 300, 750)],
        lambda n: [line("arXiv:2601.00001v1 [cs.DB] 5 Jan 2026", 35, 300, 18, degrees=90)],
        lambda n: [line("DRAFT", 150, 200, 60, degrees=45)],
    ],
)
def test_running_heads_page_numbers_and_stamps_go(heads, count):
    read = read_pdf(pdf(*(heads(at + 1) + body(at) for at in range(count))))
    assert read.text == bodies(count)
    assert read.edits["running_heads"] >= count - 1


@pytest.mark.parametrize("count", [1, 2, 3])
def test_pages_with_only_a_few_equal_lines_keep_them(count):
    page = [line("Journal of Storage", y=40), *lines([SENTENCE] * count, y=82)]
    assert text_of(*([*page, line(number, 300, 750)] for number in "123")).split() == SENTENCE.split() * 3 * count


def test_a_single_page_loses_its_number_and_keeps_its_title():
    page = [line("Notes on Caches", y=50, size=16), *body(0), line("1", 300, 750)]
    assert text_of(page) == f"Notes on Caches\n\n{bodies(1)}"


@pytest.mark.parametrize(
    "repeated",
    [
        lambda n: (SENTENCE, 72, 88),
        lambda n: (SENTENCE, 72, 76),
        lambda n: (SENTENCE, 72, 400),
        lambda n: (f"Chapter {n}", 72, 60, 18),
        lambda n: (f"Exercise {n}", 72, 60),
        lambda n: (f"{n} See the notes of run {n * n}.", 72, 715, 8),
    ],
)
def test_body_text_that_repeats_stays(repeated):
    text = text_of(*([line(*repeated(number)), *body(number)] for number in range(1, 5)))
    assert all(text.count(repeated(number)[0]) in (1, 4) for number in range(1, 5))
    assert len(text.split()) == 4 * (90 + len(repeated(1)[0].split()))


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("distri-|buted", "distributed"),
        ("through-|put", "throughput"),
        ("band-|width", "bandwidth"),
        ("data-|base", "database"),
        ("Kuber-|netes", "Kubernetes"),
        ("con-|tainers", "containers"),
        ("col-|or", "color"),
        ("Daten-|verarbeitung", "Datenverarbeitung"),
        ("soft\xad|ware", "software"),
        ("well-|known", "well-known"),
        ("open-|source", "open-source"),
        ("state-of-the-|art", "state-of-the-art"),
        ("state-|of-the-art", "state-of-the-art"),
        ("cache --|and", "cache -- and"),
        ("64-|bit", "64-bit"),
        ("UTF-|8", "UTF-8"),
        ("GPU-|based", "GPU-based"),
        ("Navier-|Stokes", "Navier-Stokes"),
        ("pre-|and post-processing", "pre- and post-processing"),
        ("zorb-|flux and zorb-flux", "zorb-flux and zorb-flux"),
        ("lock-|file and lockfile", "lockfile and lockfile"),
        ("https://example.org/a-|b/c", "https://example.org/a-b/c"),
    ],
)
def test_broken_words_are_joined_and_compounds_keep_their_hyphen(broken, whole):
    before, after = "Every worker in this group is asked to record the ", " values that it has seen so far."
    read = read_pdf(pdf(lines((before + broken + after).split("|"))))
    assert read.text == before + whole + after
    assert read.edits.get("joined_words", 0) == (len(whole) == len(broken) - 2)


def test_a_long_text_that_breaks_no_word_keeps_its_hyphens():
    pages = [lines(wrapped(paragraphs(seed, 4, 150), 80)) for seed in range(4)]
    assert "zstd-packed" in text_of(*pages, lines(["Each of these segments is then stored as a zstd-", "packed file."]))


def test_ligatures_and_separate_accents_become_letters():
    assert text_of([line("M¨uller’s ﬁrst ﬁle overﬂows at `exit`.")]) == "Müller’s first file overflows at `exit`."


@pytest.mark.parametrize("rotate", [0, 90])
def test_a_page_on_its_side_is_read(rotate):
    rows = wrapped(paragraphs(1), 60)
    page = [line(row, 100 + at * PITCH, 700, degrees=90) for at, row in enumerate(rows)]
    assert text_of(page[::-1], rotate=rotate) == paragraphs(1)[0]


@pytest.mark.parametrize(
    "title", ["", "untitled", "(anonymous)", "Microsoft Word - draft3", "paper.dvi", "Document1", r"C:\out", "Slide 1"]
)
def test_a_programs_placeholder_is_no_title(title):
    assert real_title(title) is None


@pytest.mark.parametrize("stated", ["", "D:19700101000000Z", "D:20000101000000+00'00'", "D:20241340", "D:2024"])
def test_an_unset_or_impossible_date_is_none(stated):
    assert real_date(stated) is None


def test_a_file_is_one_document_with_its_title_date_and_edits(read):
    info = {"Title": " Größere  Caches in Node.js ", "CreationDate": "D:20240131233000-08'00'"}
    result = read("paper.bin.gz", gzip.compress(pdf([*body(0), line("1", 300, 750)], info=info)))
    (row,), (stored,) = result.ledger, result.documents
    assert (stored["text"], stored["title"], stored["date"]) == (bodies(1), "Größere Caches in Node.js", "2024-01-31")
    assert (row["position"], dict(row["edits"])) == ("whole file", {"running_heads": 1})


def test_each_fault_has_its_reason_and_costs_one_record(read):
    faulty = [
        (pdf([PICTURE], [PICTURE]), "scanned_pdf"),
        (pdf([PICTURE, line("Scanned with a phone", y=780)]), "scanned_pdf"),
        (pdf(body(0), password="secret"), "encrypted_pdf"),
        (SIMPLE[:-60], "unreadable"),
        (SIMPLE + b"9 0 obj\n<</Length 90>>stream\n", "unreadable"),
        (b"%PDF-1.7\nnothing\n%%EOF", "unreadable"),
        (pdf(lines(wrapped(paragraphs(1), 80), font="Unmapped")), "unreadable"),
        (pdf([]), "empty"),
        (pdf(*[[]] * (document.MAX_PAGES + 1)), "too_large"),
    ]
    whole = [
        response(pdf([line(SENTENCE)], password=""), content_type="application/pdf"),
        response(b"\r\n" + SIMPLE + b"\0" * 2000, content_type="application/force-download"),
        response(gzip.compress(SIMPLE), "Content-Encoding: gzip", content_type="text/html"),
        response(b"Notice: undefined index\n" + SIMPLE, content_type="application/pdf"),
        warc_record(SIMPLE, "resource", content_type="application/pdf"),
    ]
    records = [response(content, content_type="application/pdf") for content, _ in faulty]
    result = read("a.warc", b"".join(records + whole))
    assert [reason for _, reason in drops(result)] == [reason for _, reason in faulty]
    assert payloads(result) == [SENTENCE] * len(whole)


def test_a_page_that_is_served_as_pdf_is_a_page(read):
    result = read("a.warc", response("<html><p>Please sign in.</p>", content_type="application/pdf"))
    assert result.documents[0]["html"] == "<html><p>Please sign in.</p>"


def test_scanned_pages_among_others_are_noted(read):
    result = read("a.pdf", pdf(body(0), [PICTURE], [PICTURE, *body(1)]))
    assert payloads(result) == [bodies(2)]
    assert result.ledger[0]["detail"].startswith("1 of 3 pages are scanned")


@pytest.mark.parametrize("limit", ["MAX_CHARACTERS", "MAX_PAGE_CHARACTERS"])
def test_too_much_text_is_refused(monkeypatch, limit):
    monkeypatch.setattr(document, limit, 100)
    assert read_pdf(pdf(body(0)))[0] == "too_large"


def test_a_download_keeps_its_address_and_opt_out_headers(store):
    with Server.running() as server:
        server.headers = {"X-Robots-Tag": "noai", "Set-Cookie": "a=b"}
        urls = [server.put(path, SIMPLE) for path in ("/download", "/view.html")]
        documents = read_inputs(store, *urls).documents
    assert [(each["url"], each["text"]) for each in documents] == [(url, SENTENCE) for url in urls]
    assert all(dict(each["headers"]) == {"x-robots-tag": "noai"} for each in documents)


def failing_parser(content):
    if content.endswith(b"crash"):
        os.kill(os.getpid(), signal.SIGKILL)
    while content.endswith(b"stall"):
        pass
    return read_pdf(content)


@pytest.mark.slow
def test_a_crash_or_a_stall_costs_one_document(store, tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "read_pdf", failing_parser)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 1)
    for name in ("a", "crash", "stall", "z"):
        write(tmp_path / "in" / f"{name}.pdf", SIMPLE + name.encode())
    result = read_inputs(store, tmp_path / "in")
    assert [reason for _, reason in drops(result)] == ["unreadable", "stalled"]
    assert payloads(result) == [SENTENCE] * 2


@pytest.mark.slow
def test_a_long_text_in_a_small_file_is_not_taken_for_a_stall(read, monkeypatch):
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.7)
    result = read("a.pdf", pdf(*(lines(wrapped(paragraphs(seed, 9, 80), 90)) for seed in range(100))))
    assert len(payloads(result)[0].split()) == 100 * 9 * 80


@pytest.mark.parametrize("seed", range(15))
def test_no_word_is_lost_or_doubled_wherever_it_stands(seed):
    chance = random.Random(seed)
    places = chance.sample([(x, y) for x in range(20, 500, 120) for y in range(260, 540, 7)], 60)
    texts = [" ".join(chance.choices(WORDS, k=chance.randint(1, 2))) for _ in places]
    fonts = ["Helvetica", "Helvetica-Bold", "Courier"]
    page = [
        line(text, *at, chance.choice([6, 9, 10]), chance.choice(fonts)) for text, at in zip(texts, places, strict=True)
    ]
    assert sorted(text_of(page).replace("```", "").split()) == sorted(" ".join(texts).split())


@pytest.mark.slow
def test_the_public_samples(store, public_data):
    result = read_inputs(store, public_data / "formats" / "*.pdf")
    assert [row["reasons"] for row in result.ledger] == [[], ["encrypted_pdf"], ["scanned_pdf"], []]
    four_pages, two_columns = payloads(result)
    assert "\n" not in four_pages
    assert not any(map(str.isdigit, four_pages))
    assert two_columns.count("-") == 1


def test_a_file_that_is_only_named_as_a_pdf_gets_a_ledger_row(store, tmp_path):
    for name, content in {
        "a.pdf": b"",
        "b.pdf": b"no signature",
        "c.pdf": SIMPLE,
        "d.pdf": SIMPLE,
        "e.pdf": SIMPLE,
    }.items():
        write(tmp_path / "in" / name, content)
    assert drops(read_inputs(store, tmp_path / "in")) == [("whole file", "unreadable")] * 2


def test_a_header_close_above_the_text_goes_if_every_page_has_it():
    pages = (
        [line("Journal of Systems", y=80), *lines(wrapped(paragraphs(seed, 2), 90), y=80 + 1.5 * PITCH)]
        for seed in range(3)
    )
    assert text_of(*pages) == bodies(3)
