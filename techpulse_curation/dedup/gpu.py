"""Whether this machine can deduplicate on a GPU."""

from importlib.util import find_spec

from techpulse_curation.errors import one_line


def gpu_obstacle(*, semantic: bool) -> str | None:
    libraries = ["cupy", "cudf", "cugraph", "dask_cuda", *(["cuml"] if semantic else [])]
    if missing := [name for name in libraries if find_spec(name) is None]:
        return f"deduped needs {', '.join(missing)}; install techpulse-curation with its `rapids` extra"
    try:
        import cupy

        found = cupy.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError) as error:
        return f"CUDA does not start ({one_line(error)})"
    return None if found else "no GPU is visible"
