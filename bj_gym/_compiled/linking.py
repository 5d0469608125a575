"""Speeds up compiling by keeping kernels as unoptimised LLVM code for entry points to link.

By default, numba optimises each kernel together with its callees, and generates machine code that
is never run. That takes more than half of the compile time. This module depends on numba's private
classes, so it is used only with the versions in `cache._TESTED_VERSIONS`.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import parse_bitcode
from numba import types
from numba.core.caching import CompileResultCacheImpl
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, compile_result

from bj_gym._compiled.private_cache import Cache

_UNUSED_PASSES = (
    "inline_closure_likes",
    "nopython_rewrites",
    "literal_unroll",
    "make_function_op_code_to_jit_function",
)
"""Compiler passes for closures and array expressions, which no kernel uses."""


class _SinglePassLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Optimise defined functions only. numba also sets up its passes for declarations."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Optimise once. numba's extra first pass is for reference counts, which are off."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class EntryCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _SinglePassLibrary(
            self.state.targetctx.codegen(), self.state.func_id.func_name
        )
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _LinkOnlyLibrary(_SinglePassLibrary):
    codegen = SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class KernelCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _LinkOnlyLibrary(
            self.state.targetctx.codegen(), self.state.func_id.func_name
        )
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]


def share_integer_widths(kernel: Any) -> None:
    """Make a kernel treat integer literals and narrow integers as int64, so it compiles once."""
    template_for = kernel.get_call_template

    def wide(kind: Any) -> Any:
        kind = types.unliteral(kind)
        return types.int64 if kind in (types.int8, types.int16, types.int32) else kind

    kernel.get_call_template = lambda kinds, named: template_for(tuple(map(wide, kinds)), named)


class _Bitcode(CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, result: Any) -> Any:
        result.fndesc.typemap = result.fndesc.calltypes = None
        code = result.library._final_module.as_bitcode()
        return code, result.fndesc, result.environment, result.signature

    def rebuild(self, context: Any, stored: Any) -> Any:
        code, description, environment, signature = stored
        library = _LinkOnlyLibrary(context.codegen(), description.qualname)
        library._final_module, library._finalized = parse_bitcode(code), True
        return compile_result(
            typing_context=context.typing_context,
            target_context=context,
            entry_point=context.get_executable(library, description, environment),
            library=library,
            fndesc=description,
            environment=environment,
            signature=signature,
            objectmode=False,
        )


class KernelCache(Cache):
    """Caches each kernel's LLVM bitcode, so that entry points need not recompile the kernel."""

    _impl_class = _Bitcode
