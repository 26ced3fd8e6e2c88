"""Shows how a run is getting on: a bar in a terminal or a notebook, and plain lines in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich import progress
from rich.console import Console

from techpulse_curation.engine.progress import Progress, as_log_lines


@contextmanager
def shown_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    if console.is_jupyter:  # Rich's own bar would need ipywidgets.
        shown = sys.modules["IPython"].display.display({"text/plain": "starting"}, raw=True, display_id=True)

        def redraw(asset: str, done: int, total: int) -> None:
            bar = f'<progress value="{done}" max="{total or 1}"></progress> {asset}'
            if done * 50 // max(total, 1) != (done - 1) * 50 // max(total, 1):
                shown.update({"text/plain": f"{asset}: {done} of {total} tasks done", "text/html": bar}, raw=True)

        yield redraw
        shown.update({"text/plain": "", "text/html": ""}, raw=True)
    elif not console.is_terminal:
        yield as_log_lines(partial(print, file=sys.stderr))
    else:
        columns = (
            progress.SpinnerColumn(),
            "{task.description:<10}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
        )
        with progress.Progress(
            *columns, progress.TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False
        ) as display:
            bar = display.add_task("starting", total=None)
            yield (
                lambda asset, done, total: (
                    display.update(bar, completed=done) if done else display.reset(bar, description=asset, total=total)
                )
            )
