import random
import re
from xml.sax.saxutils import quoteattr

import orjson
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.text.raw.samples import PACKERS, drops, payloads, read_inputs, write


def row(**fields):
    return f"  <row {' '.join(f'{name}={quoteattr(str(value))}' for name, value in fields.items())} />\r\n"


def question(number, **fields):
    return row(**{"Id": number, "PostTypeId": 1, "Title": f"q{number}", "Body": "<p>Why?</p>"} | fields)


def answer(number, parent, **fields):
    return row(**{"Id": number, "PostTypeId": 2, "ParentId": parent, "Body": f"<p>a{number}</p>"} | fields)


def dump(*rows, root="posts"):
    return f'\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n<!-- A licence -->\r\n<{root}>\r\n{"".join(rows)}</{root}>'


def threads(result):
    return [re.findall(r">([qa]\d+)<", each) for each in payloads(result)]


@pytest.mark.parametrize(("packing", "encoding"), [("", "utf-8"), (".bz2", "utf-16-le")])
@pytest.mark.parametrize("tags", ["<c++><std-vector>", "|c++|std-vector|"])
def test_a_question_with_its_answers(read, packing, encoding, tags):
    stated = {"Tags": tags, "Score": 7, "CreationDate": "2024-03-05T10:00:00.120", "ContentLicense": "CC BY-SA 4.0"}
    posts = dump(
        answer(5, 1, Score=9, ContentLicense="CC BY-SA 3.0"),
        question(1, AcceptedAnswerId=3, Title="Is <vector> slow?", **stated),
        answer(2, 1, Score=-1),
        answer(3, 1, Score=0),
        answer(4, 1, Score=10),
    )
    (document,) = read(f"Posts.xml{packing}", PACKERS[packing](posts.encode(encoding))).documents
    assert read_page(document["html"]).text.split("\n\n") == [
        *("# Is <vector> slow?", "Why?", "## Accepted answer", "a3"),
        *("## Answer", "a4", "## Answer", "a5", "## Answer", "a2"),
    ]
    assert [document[name] for name in ("source_id", "title", "date")] == [
        "1",
        "Is <vector> slow?",
        stated["CreationDate"],
    ]
    assert orjson.loads(document["carried"]) == {
        "tags": ["c++", "std-vector"],
        "score": 7,
        "answers": 4,
        "licence": "CC BY-SA 4.0",
        "answer_licences": ["CC BY-SA 3.0"],
    }


def test_all_of_every_answer_is_content(read):
    log = "The server could not be reached, and the request was given up.\n" * 3 + "Try again later."
    bodies = {
        "<p>Subscribe to our newsletter.</p><main><p>Related: <a href='/x'>a link</a></p></main>": "Related: a link",
        f"<pre><code>{log}\n</code></pre>": f"```\n{log}\n```",
        '<div class="snippet" data-lang="js" data-hide="true"><div class="snippet-code snippet-currently-hidden">'
        '<pre class="snippet-code-js lang-js prettyprint-override"><code>if (a)\n  b()</code></pre></div></div>': (
            "```js\nif (a)\n  b()\n```"
        ),
        '<blockquote class="spoiler"><p>Why?</p></blockquote>': "> Why?",
    }
    posts = dump(question(1), *(answer(number, 1, Body=body) for number, body in enumerate(bodies, 2)))
    text = read_page(*payloads(read("Posts.xml", posts))).text
    assert [each for each in ("Subscribe to our newsletter.", *bodies.values()) if each not in text] == []


def test_answers_find_their_questions_in_any_order(read):
    generator = random.Random(3)
    parents = {number: generator.randrange(1, 30) for number in range(100, 200)}
    rows = [*map(question, range(1, 30)), *(answer(number, to, Score=-number) for number, to in parents.items())]
    generator.shuffle(rows)
    expected = [[f"q{each}", *(f"a{n}" for n, to in parents.items() if to == each)] for each in range(1, 30)]
    assert sorted(threads(read("Posts.xml", dump(*rows)))) == sorted(expected)


def test_what_is_in_no_thread_has_a_ledger_row(read):
    posts = dump(
        question(1).replace("Why?", "Why&#x1B;?"),
        answer(2, 99),
        row(Id=3, PostTypeId=5, Body="A tag"),
        question(4).replace('" />', ""),
        answer(5, 4),
        answer(6, 1),
        question(7),
        *(answer(number, 7, Body="x" * 400) for number in range(8, 11)),
        question(11, Body="x" * 2000),
        question(12),
    )
    result = read("Posts.xml", posts, max_record_bytes=1000)
    assert threads(result) == [["q1", "a6"], ["q12"]]
    assert drops(result) == [
        *(("row 2", "not_article"), ("row 3", "not_article"), ("row 4", "unreadable")),
        *(("row 5", "not_article"), ("row 7", "too_large"), ("row 11", "too_large")),
    ]


@pytest.mark.parametrize("lost", [3, 8, 10, 20])
def test_a_cut_file_keeps_what_came_before(read, lost):
    result = read("Posts.xml", dump(question(1), question(2), answer(3, 1), question(4))[:-lost])
    assert threads(result)[:2] == [["q1", "a3"], ["q2"]]
    assert [reason for _, reason in drops(result)] == ["unreadable"]


def test_the_other_files_of_a_dump_are_no_documents(read, store, tmp_path):
    with pytest.raises(UserError, match=r"dump's users, which are no documents; read Posts\.xml"):
        read("Users.xml", dump(row(Id=1, AboutMe="Me"), root="users"))
    write(tmp_path / "in" / "Posts.xml", dump(question(1)))
    result = read_inputs(store, tmp_path / "in")
    assert (threads(result), drops(result)) == ([["q1"]], [("whole file", "unsupported_file")])
