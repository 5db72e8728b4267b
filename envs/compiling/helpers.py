"""The compiler for helpers, which run only as parts of kernels.

Numba would optimise each one and make machine code of it, and then do both again in every caller,
at each level. Leaving that to the kernel saves a third of the time that Go takes to compile.
"""

from typing import Any

import llvmlite.binding
from numba.core import codegen, compiler


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Only the variable that points to its environment must exist: `print` reads that."""
        whole = self._final_module
        kept = [str(one) for one in whole.global_variables if "NumbaEnv" in one.name]
        head = str(self._codegen._create_empty_module(self.name))
        self._final_module = llvmlite.binding.parse_assembly("\n".join([head, *kept]))
        super()._finalize_final_module()
        self._final_module = whole


class HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Library(self.state.targetctx.codegen(), "helper")
