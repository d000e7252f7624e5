"""Optimise each kernel once, however many others call it.

Numba copies a kernel into each caller, and optimises the copy again. That is slow. The copies can
also add up their sums in different orders, and which of them runs depends on what the process has
loaded before. So a fit's last bits would depend on the history of the cache.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# How the symbol of each of our kernels begins.
_OURS = "_ZN7ordcore"


class _Library(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        # LLVM may inline a function of this linkage, and otherwise drops it unoptimised.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith(_OURS):
                function.linkage = Linkage.available_externally
        super()._optimize_final_module()
        for callee in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(callee._get_module_for_linking(), preserve=True)


class KernelCompiler(Compiler):
    def __init__(self, typing_context: Any, context: Any, _: Any, *others: Any) -> None:
        library = _Library(context.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing_context, context, library, *others)
