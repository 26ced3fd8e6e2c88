"""The Flask application."""

import json
import re
from functools import partial
from typing import Any

import jinja2
from flask import Flask, Response, render_template
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from techpulse_curation.browser.guards import guard
from techpulse_curation.browser.pages import (
    audit,
    compare,
    crawl,
    document,
    evaluation,
    labelling,
    lists,
    overview,
    rule,
)
from techpulse_curation.browser.site import Site, is_missing_file
from techpulse_curation.errors import NotFound, PassingFault, UserError
from techpulse_curation.lineage.links import Links, address
from techpulse_curation.lineage.report.markup import LOADER, OPTIONS, equip, with_code
from techpulse_curation.pipelines import DEFAULT, RELEASES

_MOST_BYTES_IN_A_FORM = 2**14
_LARGEST_SPELT_OUT = 1e15


def create_app(site: Site) -> Flask:
    app = Flask(__package__)
    app.extensions["techpulse"] = site
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES_IN_A_FORM
    app.jinja_options = OPTIONS | {"loader": jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), LOADER])}
    redaction, templates = site.corpus.redaction, equip(app.jinja_env)
    templates.filters.update(
        json=partial(json.dumps, ensure_ascii=False),
        prose=_prose,
        value=_value,
        redacted=redaction.words,
        redacted_url=redaction.address,
    )
    templates.globals.update(address=address, Links=Links, TEXT=DEFAULT, RELEASES=RELEASES, redaction=redaction)
    guard(app, site.hosts)
    for module in (overview, crawl, lists, document, rule, labelling, compare, evaluation, audit):
        app.register_blueprint(module.pages)
    app.add_url_rule("/health", "health", lambda: Response("ok\n", mimetype="text/plain"))
    app.add_url_rule("/report.css", "style", lambda: Response(render_template("style.css"), mimetype="text/css"))
    for kind in (UserError, OSError):
        app.register_error_handler(kind, _mistake)
    app.register_error_handler(HTTPException, _refusal)
    return app


def _mistake(error: Exception) -> tuple[str, int]:
    if isinstance(error, NotFound):
        return _error_page(404, "Not found", str(error))
    if isinstance(error, OSError | PassingFault) or is_missing_file(error):
        return _error_page(503, "A file is out of reach", str(error))
    return _error_page(400, "That cannot be shown", str(error))


def _refusal(error: HTTPException) -> tuple[str, int]:
    messages = {404: "There is no such page.", 500: "This is a fault of ours. The server's terminal has the details."}
    return _error_page(error.code or 500, error.name, messages.get(error.code or 500, error.description or ""))


def _error_page(status: int, title: str, message: str) -> tuple[str, int]:
    return render_template("error.html", title=title, message=message), status


def _prose(message: str) -> Markup:
    """One of our messages, as a sentence."""
    # One that begins with a key or an asset keeps its spelling.
    sentence = re.sub(
        r"^(nothing|some|there|the|that|no|an?|name|stored|crawl|line|only|labels|cannot)\b(?= )",
        lambda word: word[0].capitalize(),
        message,
    )
    return with_code(sentence.removesuffix(".") + ".")


def _value(value: Any) -> str:
    """Of a signal or a setting."""
    if isinstance(value, float) and not (value.is_integer() and abs(value) < _LARGEST_SPELT_OUT):
        return f"{value:,.1f}" if 1000 <= abs(value) < _LARGEST_SPELT_OUT else f"{value:.4g}"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{int(value):,}"
    return "none" if value is None else str(value)
