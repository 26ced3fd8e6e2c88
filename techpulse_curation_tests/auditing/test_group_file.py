import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.audit.group_file import read_groups
from techpulse_curation.lineage.audit.groups import GroupDefinition

YAML = """
occupation:
  nurses: {terms: [nurse, midwife], except: nurse shark}
Nordic: {languages: [no, SV-se]}
state media: {hosts: ["https://www.Example.com/"]}
desks: {column: desk}
coast: {column: desk, values: [1.0, east]}
"""
TABLE = """kind,group,term,except,language,host,column,value,notes
occupation,nurses,"nurse, midwife",,,,,,to do
occupation,nurses,,nurse shark
,Nordic,,,no
,nordic,,,SV-se
,state media,,,,https://www.Example.com/
,desks,,,,,desk
,coast,,,,,desk,1.0
,coast,,,,,desk,east
"""
GROUPS = (
    GroupDefinition(kind="occupation", name="nurses", terms=["nurse", "midwife"], exceptions=["nurse shark"]),
    GroupDefinition(kind="yours", name="Nordic", column="language", values=["no", "sv"]),
    GroupDefinition(kind="yours", name="state media", column="host", values=["example.com"]),
    GroupDefinition(kind="desks", column="desk"),
    GroupDefinition(kind="yours", name="coast", column="desk", values=["1.0", "east"]),
)


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_groups(str(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.yaml", YAML),
        ("g.csv", TABLE),
        (
            "g.CSV",
            f"Our groups;;\n\n{TABLE.replace(',', ';').replace('group;term', 'Group ;Terms')};;\n".encode("utf-8-sig"),
        ),
        ("g.tsv", TABLE.replace(",", "\t").replace("\t mid", ", mid").replace("\n", "\r\n").encode("utf-16")),
    ],
)
def test_each_form_gives_the_same_groups(tmp_path, name, content):
    assert read(tmp_path, name, content) == GROUPS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.yaml", "", "names no group"),
        ("g.yaml", "- nurse", "line 1: write each group as in"),
        ("g.yaml", "a: [b\nc: d", "not valid YAML"),
        ("g.yaml", "a: [b]\na: [c]", "line 2: a is given twice"),
        ("g.yaml", "a: [b]\nc: []", "line 2: the group c lists no terms"),
        ("g.yaml", "a: {terms: [b], exept: [c]}", "unknown key exept; did you mean except?"),
        ("g.yaml", "a: {terms: [b], hosts: [c.de]}", "needs just one of these"),
        ("g.yaml", "a: {terms: [b], values: [c]}", "values with a column"),
        ("g.yaml", "a: &x [*x]", "a list of plain texts"),
        ("g.yaml", "a: ['-']", "has no word"),
        ("g.yaml", "a: {languages: [Swedish]}", "'Swedish' is not a language code"),
        ("g.yaml", "a: {hosts: [a.de/news]}", "is not a host name"),
        ("g.csv", "nurses,nurse", "needs a header"),
        ("g.csv", "group,term,excpet\na,b,c", "did you mean except?"),
        ("g.csv", "group,term\na,b\n,c", "line 3: each row needs a group"),
        ("g.csv", "group,term\na,b,c", "line 2: the row has more cells"),
        ("g.csv", 'group,term\na,"b\nc,d', "not a valid table"),
        ("g.csv", b"group,term\na,\xe9l\xe8ve", "save it as UTF-8"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, name, content, message):
    with pytest.raises(UserError) as raised:
        read(tmp_path, name, content)
    assert message in str(raised.value)
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)
