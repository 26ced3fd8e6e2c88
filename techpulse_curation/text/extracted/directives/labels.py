"""What a directive's name stands for. reStructuredText and the dialects of Markdown share most of them."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


CODE = _names("""code code-block sourcecode code-cell code-tab parsed-literal doctest testcode testoutput ipython
    jupyter-execute prompt console productionlist plot graphviz digraph graph mermaid uml""")
UNSEEN = _names("""toctree contents include literalinclude raw image meta index highlight currentmodule default-role
    default-domain role sectnum section-numbering header footer target-notes title date sectionauthor moduleauthor
    codeauthor tabularcolumns testsetup testcleanup autosummary bibliography tableofcontents spelling todo youtube""")
UNTITLED = _names("""only ifconfig container rst-class cssclass figure module automodule tabs tab-set grid grid-item
    hlist glossary div post code-group""")
"""Their argument is for the generator, and their content for the reader."""
ADMONITIONS = _names("attention caution danger error hint important info note seealso tip warning")

VERSIONS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
}


def label(name: str, argument: str) -> str:
    """The words that a page would show above the directive's content."""
    if version := VERSIONS.get(name.replace("-", "")):
        number, _, rest = argument.partition(" ")
        return f"{version} {number}{': ' + rest if rest else '.'}"
    if name in ADMONITIONS:
        word = "See also" if name == "seealso" else name.capitalize()
        return f"{word}: {argument}" if argument and argument.lower() != word.lower() else word
    return "" if name in UNTITLED else argument


_LITERAL_ROLES = _names("""attr class code command const data envvar exc file func kbd literal macro makevar member meth
    mimetype mod obj option program regexp samp struct type var any""")
_NUMBERED_ROLES = {"pep": "PEP ", "rfc": "RFC ", "issue": "#", "pr": "#", "cve": "CVE-"}


def role_words(name: str, content: str) -> tuple[str, bool]:
    """What a role shows, and whether that is code."""
    name, content = name.rpartition(":")[2].lower(), " ".join(content.split())
    is_code = name in _LITERAL_ROLES
    if name in ("code", "literal", "samp", "file", "command", "kbd", "regexp"):
        return content, True
    words, bracket, target = content.rpartition("<")
    if bracket and words and target.endswith(">") and (words.endswith(" ") or not is_code):
        return words.strip(), is_code
    if not is_code:
        return _NUMBERED_ROLES.get(name, "") + content.removeprefix("/" * (name == "doc")), False
    words = content.rpartition(".")[2].lstrip("~") if content.startswith("~") else content.lstrip("!.")
    return words + "()" * (name in ("func", "meth") and not words.endswith(")")), True
