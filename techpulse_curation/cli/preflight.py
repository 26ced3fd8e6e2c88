from typing import Annotated

import typer

from techpulse_curation.cli.options import StoreOption
from techpulse_curation.cli.terminal import show
from techpulse_curation.errors import UserError, one_line
from techpulse_curation.places import DEFAULT_STORE


def preflight(
    timeout: Annotated[int, typer.Option(metavar="SECONDS", min=1, help="How long a GPU pod may take to run.")] = 900,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Check a deployment's bucket, database, cluster and GPUs."""
    from techpulse_curation.orchestration.kubernetes.preflight import checks
    from techpulse_curation.store import Storage

    failed = []
    for name, check in checks(Storage.at(location), timeout):
        try:
            show(f"ok      {name:<9} {check()}")
        except Exception as error:  # Each client has its own kinds, and the other checks should still run.
            show(f"FAILED  {name:<9} {_cause(error)}")
            failed.append(name)
    if failed:
        raise UserError(f"not ready: {', '.join(failed)}")


def _cause(error: BaseException) -> str:
    """Libraries wrap the telling error, such as a refused password, in one that says only that retries ran out."""
    while not isinstance(error, UserError) and error.__cause__:
        error = error.__cause__
    return one_line(error)
