"""Whether a stage's PyTorch code can run on a GPU here."""

from importlib.util import find_spec


def gpu_obstacle() -> str | None:
    try:
        import torch
    except ImportError:
        return 'PyTorch is missing: pip install ".[curator]"'
    if not torch.cuda.is_available():
        return "PyTorch finds no NVIDIA GPU"
    return None if find_spec("dask_cuda") else 'dask-cuda is missing: pip install ".[curator]"'
