"""How the inner loops are compiled and cached."""

import contextlib
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from armgym import folders

Function = TypeVar("Function", bound=Callable[..., Any])

_DIGEST = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Function) -> Function:
    """Compile on first use and cache on disk. NaN keeps its meaning: there is no fast-math."""
    # The cache's files go by this name. Numba itself notices edits only to a function's own file.
    function.__qualname__ += f"_{_DIGEST:x}"
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # neither the installation nor the home is writable
        return cast(Function, jit(cache=True))
    with contextlib.suppress(RuntimeError):
        numba.config.CACHE_DIR = folders.substitute("numba")
        return cast(Function, jit(cache=True))
    return cast(Function, jit())


def inlined(function: Function) -> Function:
    """For helpers that allocate nothing. Counting references would cost more than their work."""
    options = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))
