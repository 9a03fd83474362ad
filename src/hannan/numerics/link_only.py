"""A Numba pipeline for helpers that only compiled code calls.

Numba optimises each function and makes machine code of it, and then does both again in every caller. Leaving both to
the kernel saves about half of the time to compile.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LinkOnly(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Numba writes to each function's environment variable, so those alone are loaded."""
        environments = [str(own) for own in self._final_module.global_variables if "NumbaEnv" in own.name]
        self._finalize_dynamic_globals()
        self._codegen._add_module(binding.parse_assembly("\n".join(environments)))
        self._codegen._engine.finalize_object()
        self._finalized = True
