from typing import Annotated

import typer

from techpulse_curation.cli.options import StoreOption
from techpulse_curation.cli.terminal import note
from techpulse_curation.places import DEFAULT_STORE


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 3000,
    host: Annotated[str, typer.Option(help="The address to listen on. The UI has no login.")] = "127.0.0.1",
    location: StoreOption = DEFAULT_STORE,
) -> int:
    """Serve the Dagster UI for this store."""
    from techpulse_curation.orchestration.local.webserver import serve
    from techpulse_curation.store import Storage

    note(f"Starting the UI at http://{host}:{port} (Ctrl-C stops it)")
    return serve(Storage.at(location), host, port)
