"""Words that hint at what a part of a page is for. What each hint is worth is fitted, and none names a site."""

from techpulse_curation.text.extracted.page.compiled import lexicon

# In an element's tag, class, id or role.
BOX_HINTS = {
    "article": "article story entry blog news hentry artikel articulo noticia",
    "body": "body prose markdown rich richtext rte wysiwyg copy paragraph editor",
    "text": "text txt texto texte",
    "content": "content contents inhalt contenu contenido conteudo",
    "main": "main primary",
    "manual": "doc docs document documentation sect chapter reference api docblock guide",
    "section": "section",
    "post": "post posts",
    "thread": "thread question answer answers message messages msg bb cooked",
    "forum": "forum forums topic discussion bbpress",
    "comment": "comment comments disqus respond comentario comentarios commentaires commenti kommentare",
    "reply": "reply replies response responses",
    "aside": "aside sidebar side rail complementary secondary",
    "widget": "widget widgets",
    "header": "header head masthead banner top",
    "hero": "hero intro introduction",
    "footer": "footer foot bottom contentinfo copyright legal disclaimer disclosure colophon",
    "menu": "nav navi navigation navbar menu megamenu dropdown toolbar skip drawer offcanvas",
    "trail": "breadcrumb breadcrumbs crumbs pagination pager",
    "contents": "toc",
    "related": "related recommended recommendations popular trending ticker latest recent similar next prev previous",
    "more": "more",
    "card": "card cards teaser tile item",
    "carousel": "carousel slider swiper slick slide slides marquee",
    "promotion": "ad ads advert advertisement adsbygoogle promo sponsor sponsored",
    "invitation": "newsletter subscribe subscription signup cta optin contact",
    "sharing": "share sharing sharedaddy social follow like likes reactions vote votes feedback",
    "overlay": "cookie cookies consent privacy gdpr modal popup dialog overlay tooltip login",
    "notice": "alert notice note warning admonition callout",
    "hidden": "hidden hide sr screen invisible none mobile",
    "caption": "caption figcaption credit credits",
    "picture": "figure image img photo gallery media video",
    "author": "author authors byline bio",
    "byline": "meta metadata date time timestamp tags tag category categories",
    "details": "info details specs specifications features feature",
    "member": "user username profile avatar poster member stats",
    "signature": "signature sig",
    "quote": "blockquote quote",
    "embed": "tweet twitter instagram embed",
    "title": "title headline heading subtitle",
    "summary": "dek summary excerpt description desc standfirst lead",
    "control": "form button btn actions controls search edit label",
    "list": "ul ol dl list",
    "table": "table",
    "code": "pre code highlight example",
    "product": "product products pdp",
    "price": "price prices pricing",
    "shop": "cart checkout shipping wishlist variant swatch quantity",
    "filter": "filter filters facet facets sort refinement",
    "collection": "collection plp listing results archive catalog",
    "review": "review reviews rating ratings testimonial testimonials",
    "panel": "faq faqs accordion tab tabs tabpanel collapse toggle",
}

# Among the first words of a block.
TEXT_HINTS = {
    "subscription": "subscribe newsletter newsletters inbox unsubscribe abonnieren abonnez suscríbete подписаться",
    "account": "sign login log register account password anmelden",
    "sharing": "follow share facebook twitter linkedin instagram pinterest whatsapp teilen partager compartir",
    "invitation": "click join download email contact call book schedule demo started",
    "legal": "copyright © rights reserved privacy terms policy affiliate commission disclaimer",
    "browser": "cookies cookie javascript browser loading error advertisement sponsored",
    "related": "related also popular latest recommended recent similar trending articles posts stories",
    "pointer": "read more next previous see view learn back skip continue",
    "credit": "photo image getty credit source reporting editing images",
    "stamp": "posted published updated edited ago joined wrote am pm min",
    "month": "january february march april june july august september october november december jan feb oct nov dec",
    "author": "author writer editor journalist reporter",
    "comment": "comment comments reply replies responses",
    "shop": "cart shipping sale stock buy shop returns checkout price",
    "review": "review reviews stars rating verified",
    "section": "faq faqs frequently conclusion summary overview description features specifications references",
    "contents": "contents tags categories filter sort menu search",
    "we": "we our us",
    "you": "you your",
    "i": "i my",
}

HINT = {name: 1 << number for number, name in enumerate(BOX_HINTS)}
HINT_COLUMN = {name: number for number, name in enumerate(BOX_HINTS)}

NEUTRAL, STATE = 1 << 61, 1 << 62
BOX_WORDS = lexicon(
    {HINT[name]: words for name, words in BOX_HINTS.items()}
    | {
        # These only help to take a word such as `sitefooter` apart.
        NEUTRAL: "site page sub left right box bar wrap wrapper container area block inner outer link links",
        # A class that begins so says what an element has or how it looks, not what it is.
        STATE: "has no with tag category overflow justify items bg font border align rounded outline pointer",
    }
)
TEXT_WORDS = lexicon({1 << number: words for number, words in enumerate(TEXT_HINTS.values())})


def hints(names: str) -> int:
    return sum(HINT[name] for name in names.split())
