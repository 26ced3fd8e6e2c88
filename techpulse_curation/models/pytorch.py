"""What all PyTorch models share: their extra, their device and their batches."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.errors import MissingExtra, UserError, first_line
from techpulse_curation.store import Device

Input = TypeVar("Input")

_INSTALL = 'pip install ".[models]"'


def require(package: str, location: str) -> None:
    if not (find_spec("torch") and find_spec(package)):
        raise MissingExtra(f"the model {location} needs PyTorch{f' and {package}' * (package != 'torch')}: {_INSTALL}")


def cuda_obstacle() -> str | None:
    try:
        import torch
    except ImportError:
        return f"PyTorch is missing: {_INSTALL}"
    return None if torch.cuda.is_available() else "PyTorch finds no NVIDIA GPU"


def gpu_obstacle() -> str | None:
    """To a step, whose workers each get a card."""
    return cuda_obstacle() or (None if find_spec("dask_cuda") else f"dask-cuda is missing: {_INSTALL}")


def batches_by_length(lengths: Sequence[int], size: int) -> Iterator[NDArray[np.intp]]:
    """Rows of one length at a time, so that no text's result depends on the padding that its neighbours need."""
    all_lengths = np.array(lengths)
    for length in np.unique(all_lengths)[::-1]:  # If memory runs out, it does so at once.
        rows = np.flatnonzero(all_lengths == length)
        yield from np.split(rows, range(size, len(rows), size))


def batches_on(device: Device, inputs: Iterable[Input], size: int) -> Iterator[list[Input]]:
    """A processor takes one picture at a time: it gains little from more, and its rounding would depend on them."""
    left = iter(inputs)
    while batch := list(islice(left, 1 if device == "cpu" else size)):
        yield batch


@contextmanager
def loading(location: str) -> Iterator[None]:
    from safetensors import SafetensorError
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, ImportError, SafetensorError) as error:
        raise UserError(f"cannot load the model {location}: {first_line(error)}") from error


@contextmanager
def inference(device: Device, location: str) -> Iterator[None]:
    import torch

    try:
        with torch.inference_mode(), torch.autocast(device, enabled=device == "cuda"):
            yield
    except torch.OutOfMemoryError as error:
        raise UserError(f"the GPU ran out of memory for the model {location}; lower its batch size") from error
