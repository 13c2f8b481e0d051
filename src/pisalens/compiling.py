"""Compiling with numba, wherever pisalens is installed."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _MachineCode(FunctionCache):
    """numba's cache, without the half second in which it first loads its whole compiler.

    Code that is already compiled needs only numba's runtime. On a miss, the compiler loads itself.
    """

    def load_overload(self, sig: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
        return None


def jit(
    *,
    fastmath: bool | set[str] = False,
    error_model: Literal["python", "numpy"] = "python",
    inline: Literal["never", "always"] = "never",
    allocates: bool = True,
) -> Callable[[Callable[..., Any]], Any]:
    """As `njit`, without the GIL, and keeping the machine code if there is a folder for it.

    A function that `allocates` no array need not count references to any, which slows
    tight loops.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = njit(  # type: ignore[call-overload]
            nogil=True,
            fastmath=fastmath,
            error_model=error_model,
            inline=inline,
            _nrt=allocates,
            no_cfunc_wrapper=True,  # Nothing calls these from C, and the wrapper takes time.
        )(function)
        # numba raises this if it can write neither beside the source nor in the user's home.
        with suppress(RuntimeError):
            compiled._cache = _MachineCode(function)
        return compiled

    return decorate
