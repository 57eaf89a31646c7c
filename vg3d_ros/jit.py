"""Numba compilation with a disk cache where one can be written."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compile_kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with `cache=True` and `nogil=True`.

    If neither the package directory nor the user's cache directory is writable, as in a read-only container, each
    process compiles the kernel again. Set NUMBA_CACHE_DIR to avoid that.
    """

    def decorate_function(function: Function) -> Function:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Numba found no writable cache directory
            return njit(nogil=True, **options)(function)

    return decorate_function
