"""The entry point. Commands import what they need when they run, so that `--help` answers at once."""

import atexit
import gc
import os
import sys

import typer

from techpulse_curation.cli import (
    audit,
    browse,
    evaluate,
    forget,
    inspect,
    label,
    preflight,
    releases,
    removal,
    run,
    train,
    ui,
)
from techpulse_curation.errors import UserError, printable

app = typer.Typer(
    help="Turn web crawls into clean training text, and see why each document is in or out.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.demo)
app.command()(run.run)
app.command()(run.refresh)
app.command()(releases.blend)
app.command()(releases.publish)
app.command()(inspect.status)
app.command()(inspect.explain)
app.command()(inspect.whatif)
app.command()(inspect.diff)
app.command()(inspect.report)
app.command()(evaluate.evaluate)
app.command()(audit.audit)
app.command()(browse.browse)
app.command()(inspect.cat)
app.command()(inspect.ledger)
app.command()(forget.forget)
app.command()(removal.prune)
app.command()(removal.remove)
app.command()(label.label)
app.command()(train.train)
app.command()(ui.ui)
app.command()(preflight.preflight)


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        _spare_the_collector()
    try:
        status = app(arguments or ["--help"], prog_name="techpulse", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:  # As in `techpulse cat raw | head`.
        _discard_output()
        return 0
    except typer.TyperException as error:
        return _fail(error.format_message(), error.exit_code)
    except (UserError, OSError) as error:
        return _fail(str(error), 1)
    return int(status or 0)


def _spare_the_collector() -> None:
    """Imports make many lasting objects. Searching them for garbage, and again at exit, takes about a second."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _discard_output() -> None:
    """Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> int:
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    print(f"error: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return status
