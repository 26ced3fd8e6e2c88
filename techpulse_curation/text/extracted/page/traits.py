"""What an element is, as bits: by its tag, its class or its style. Unlike a hint, a trait is acted on by a rule."""

from itertools import count, product

from techpulse_curation.text.extracted.page.compiled import lexicon
from techpulse_curation.text.extracted.page.formulas import markers

_bits = (1 << number for number in count())

# By tag.
TEXT = next(_bits)
VOID = next(_bits)
SKIPPED = next(_bits)
INLINE = next(_bits)
BLOCK = next(_bits)
BREAK = next(_bits)
PARAGRAPH = next(_bits)
HEADING = next(_bits)
HEADLINE = next(_bits)
LINK = next(_bits)
STRONG = next(_bits)
SUPERSCRIPT = next(_bits)
SUBSCRIPT = next(_bits)
PICTURE = next(_bits)
BUTTON = next(_bits)
FIELD = next(_bits)
LIST = next(_bits)
NUMBERED = next(_bits)
ITEM = next(_bits)
QUOTATION = next(_bits)
TABLE = next(_bits)
ROW = next(_bits)
CELL = next(_bits)
HEADER_CELL = next(_bits)
PRE = next(_bits)
CODE = next(_bits)
TEX = next(_bits)
MAIN = next(_bits)
NAVIGATION = next(_bits)
FOOTER = next(_bits)

# By attribute.
HIDDEN = next(_bits)
SHOWN = next(_bits)
"""On a wide screen, or after a click, whatever hides it at first."""
DECORATIVE = next(_bits)
"""It takes up room, and says nothing."""
ICON = next(_bits)
ICON_FONT = next(_bits)
ANCHOR = next(_bits)
"""It links to a place on its own page."""
EXTERNAL = next(_bits)
REVERSED = next(_bits)
DISPLAY = next(_bits)
MONOSPACE = next(_bits)
KEEPS_SPACES = next(_bits)
HIGHLIGHTER = next(_bits)
LINE = next(_bits)
GUTTER = next(_bits)
LITERAL = next(_bits)
FORMULA = next(_bits)
"""It may be one, or be part of one, and has not been turned into TeX."""
TYPED = next(_bits)
STATEMENT = next(_bits)
"""It says something about the page, as <meta> does."""
OF_A_PAGE = next(_bits)
"""No fragment has it."""
AUTHOR = next(_bits)
LICENCE = next(_bits)
"""It may name the page's author, or its licence."""

# By content.
OWN_TEXT = next(_bits)
WORDS = next(_bits)
"""Text other than digits and the marks that follow a line's number."""
LINES = next(_bits)
CODE_BLOCK = next(_bits)
DATA_TABLE = next(_bits)

TAGS = lexicon(
    {
        VOID: "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr",
        SKIPPED: """applet audio canvas datalist iframe map noembed noframes object rp rt select svg template textarea
            video annotation annotation-xml""",
        INLINE: """a abbr acronym b bdi bdo big br cite code data del dfn em font i img input ins kbd label link mark
            marquee meta nobr picture q ruby s samp small source span strike strong sub sup time tt u var wbr x-tex""",
        BLOCK: """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset
            figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol p
            pre section summary table tbody td tfoot th thead tr ul""",
        BREAK: "br",
        PARAGRAPH: "p",
        HEADING: "h1 h2 h3 h4 h5 h6",
        HEADLINE: "h1",
        LINK: "a",
        STRONG: "b strong",
        SUPERSCRIPT: "sup",
        SUBSCRIPT: "sub",
        PICTURE: "img amp-img video iframe",
        BUTTON: "button",
        FIELD: "input select textarea",
        LIST: "ul ol dir menu",
        NUMBERED: "ol",
        ITEM: "li",
        QUOTATION: "blockquote",
        TABLE: "table",
        ROW: "tr",
        CELL: "td th",
        HEADER_CELL: "th thead",
        PRE: "pre listing",
        CODE: "code tt kbd samp",
        TEX: "x-tex",
        FORMULA: " ".join(markers.FORMULA_TAGS),
        MAIN: "main article",
        NAVIGATION: "nav",
        FOOTER: "footer",
        HIDDEN: "noscript dialog",
        ICON_FONT: "mat-icon md-icon",
    }
)


def _spelt(pattern: str, *choices: str) -> str:
    return " ".join(pattern.format(*each) for each in product(*map(str.split, choices))) + " "


_WIDTHS, _DISPLAYS = "sm md lg xl", "block flex grid inline inline-block inline-flex table table-cell"

CLASSES = lexicon(
    {
        HIDDEN: """hidden hide d-none is-hidden u-hidden display-none displaynone w-condition-invisible uk-hidden
            sr-only sronly visually-hidden visuallyhidden is-sr-only screen-reader-text
            screen-reader-only screenreader-only show-for-sr element-invisible assistive-text a11y-hidden offscreen
            a-offscreen hiddenstructure""",
        SHOWN: _spelt("{}:{}", _WIDTHS, _DISPLAYS) + _spelt("d-{}-{}", _WIDTHS, _DISPLAYS) + "tab-pane tab-content",
        NAVIGATION: "navbox vertical-navbox catlinks printfooter noprint",
        SKIPPED: "headerlink viewcode-link mw-editsection",
        ICON_FONT: _spelt("material-{}{}", "icons symbols", "-outlined -rounded -round -sharp -two-tone")
        + "material-icons material-symbols google-symbols google-material-icons",
        LINE: _spelt("{}-line", "code cm codemirror view crayon token ec highlight hljs-ln urvanov-syntax-highlighter")
        + "line ace_line codeline blob-code hljs-ln-code li1 li2 code-row",
        GUTTER: """ln lnt lnr lno lnum gl lineno linenos linenodiv linenum linenums linenumber linenumbers line-num
            line-no line-number line-numbers line_number line_numbers blob-num hljs-ln-numbers crayon-nums
            select-none pre-numbering""",
        PRE: _spelt("dp-{}", "c cpp css delphi j py rb sql vb xml"),
        FORMULA: " ".join(markers.FORMULA_CLASSES),
        LITERAL: "m mi mf dv lit token hljs-number",
    }
)

CLASS_WORDS = lexicon(
    {
        SHOWN: "accordion collapse collapsible faq tabpanel spoiler toggle expandable expander tab",
        ICON: "icon icons glyphicon symbols",
        HIGHLIGHTER: """code codeblock highlight highlighter syntaxhighlighter syntax hljs codemirror cm monaco ace
            codecolorer crayon gist blob fragment geshi geshifilter prettyprint sourcecode""",
        GUTTER: "gutter gutters lineno",
        AUTHOR: "author byline",
        MONOSPACE: "monospace courier consolas menlo monaco",
    }
)

STYLES = lexicon(
    {
        HIDDEN: "display:none visibility:hidden visibility:collapse clip:rect(0,0,0,0) clip:rect(1px,1px,1px,1px) "
        + _spelt("{}:-{}{}", "left top text-indent", "999 1000 2000 5000 9000 9999 10000 99999", "px em"),
        DECORATIVE: "visibility:hidden",
        SHOWN: _spelt("display:{}", _DISPLAYS),
        KEEPS_SPACES: "white-space:pre white-space:pre-wrap",
        GUTTER: "user-select:none -webkit-user-select:none",
    }
)
