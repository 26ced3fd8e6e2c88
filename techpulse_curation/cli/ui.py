"""`techpulse ui`."""

import os
from contextlib import ExitStack
from typing import Annotated

import typer

from techpulse_curation.cli.options import LabelsOption, StoreOption
from techpulse_curation.cli.terminal import note
from techpulse_curation.errors import UserError
from techpulse_curation.places import BROWSER_PORT, BROWSER_VARIABLE, DEFAULT_LABELS, DEFAULT_STORE


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on. The UI has no login.")] = "127.0.0.1",
    browser_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help=f"The browser's port. Default: {BROWSER_PORT}, if it is free.")
    ] = None,
    labels: LabelsOption = DEFAULT_LABELS,
    location: StoreOption = DEFAULT_STORE,
) -> int:
    """Serve the Dagster UI for this store, and on loopback, the browser."""
    from techpulse_curation.browser.server import serving
    from techpulse_curation.orchestration.local.webserver import serve
    from techpulse_curation.store import Storage

    if browser_port == port:
        raise UserError("--port and --browser-port must differ")
    store = Storage.at(location)
    with ExitStack() as stack:
        try:
            usual = 0 if port == BROWSER_PORT else BROWSER_PORT
            url = stack.enter_context(serving(store, "127.0.0.1", browser_port or usual, labels))
        except UserError:
            if browser_port:
                raise
            url = stack.enter_context(serving(store, "127.0.0.1", 0, labels))
            note(f"warning: port {BROWSER_PORT} is taken, and the links of runs from elsewhere lead there")
        os.environ.setdefault(BROWSER_VARIABLE, url)
        note(f"Starting the UI at http://{host}:{port} and the browser at {url} (Ctrl-C stops them)")
        return serve(store, host, port)
