"""Shows a user's mistake in Dagster as its message. Any other error keeps its stack trace."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from dagster._core.errors import DagsterUserCodeProcessError
from dagster_shared.error import SerializableErrorInfo

from techpulse_curation.errors import PassingFault, UserError, one_line


class PlainFailure(DagsterUserCodeProcessError, dg.Failure, UserError):
    """Dagster records a trace for every error, even a `Failure`, unless it comes from another process with its own."""

    def __init__(self, message: str) -> None:
        shown = SerializableErrorInfo(message=f"{message}\n", stack=[], cls_name=UserError.__name__)
        super().__init__(message, allow_retries=False, user_code_process_error_infos=[shown])


@contextmanager
def user_errors_as_failures(*, may_retry: bool = False) -> Iterator[None]:
    """Trying again cannot mend a mistake, so that is never retried. A full disk may have room again by then."""
    try:
        yield
    except (UserError, OSError) as error:
        if may_retry and isinstance(error, PassingFault | OSError):
            raise dg.Failure(one_line(error)) from None
        raise PlainFailure(one_line(error)) from None
