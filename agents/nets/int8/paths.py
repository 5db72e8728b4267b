"""The instructions that multiply bytes, on each kind of processor.

A path multiplies four activations by four weights for each of its `lanes` output channels. Two of
the paths add products up in 16 bits for a while, which `weights` keeps from overflowing, so all
three give the exact sum. A kernel is compiled for the type of the path that it is given.
"""

import functools
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

QUAD = 4  # input channels in one multiplication

_I8, _I16, _I32 = (ir.IntType(bits) for bits in (8, 16, 32))


class _Token(NamedTuple):
    """It holds nothing: a kernel goes by its type.

    A path's `chains` are the sums that it keeps for each point, so that none waits for the last.
    """


class Vnni(_Token):
    """AVX-512 VNNI: one instruction multiplies 64 pairs, and adds them to 32-bit sums."""

    name, lanes, chains, features = "vnni", 16, 2, ("avx512f", "avx512vnni")

    @staticmethod
    def begin(total: Any) -> Any:
        return total

    @staticmethod
    def multiply_add(builder: Any, partial: Any, activations: Any, weights: Any) -> Any:
        return _call(builder, "avx512.vpdpbusd.512", partial.type, partial, activations, weights)

    @staticmethod
    def finish(builder: Any, total: Any, partial: Any) -> Any:
        return partial


class Avx2(_Token):
    """Widening each product would take the multiplier twice, so that is done once in twelve."""

    name, lanes, chains, features = "avx2", 8, 1, ("avx2",)

    @staticmethod
    def begin(total: Any) -> Any:
        return ir.VectorType(_I16, 16)(None)

    @staticmethod
    def multiply_add(builder: Any, partial: Any, activations: Any, weights: Any) -> Any:
        pairs = _call(builder, "avx2.pmadd.ub.sw", partial.type, activations, weights)
        if isinstance(partial, ir.Constant):
            return pairs
        # Empty assembly keeps LLVM from regrouping the additions, which spills registers.
        kind = ir.FunctionType(partial.type, [partial.type])
        return builder.asm(kind, "", "=x,0", [builder.add(partial, pairs)], side_effect=True)

    @staticmethod
    def finish(builder: Any, total: Any, partial: Any) -> Any:
        ones = partial.type([1] * 16)
        return builder.add(total, _call(builder, "avx2.pmadd.wd", total.type, partial, ones))


class Portable(_Token):
    """Plain vector arithmetic, shaped for the widening multiply-add of Arm's NEON."""

    name, lanes, chains, features = "portable", 4, 1, ()

    @staticmethod
    def begin(total: Any) -> Any:
        return ir.VectorType(_I16, 16)(None)

    @staticmethod
    def multiply_add(builder: Any, partial: Any, activations: Any, weights: Any) -> Any:
        wide = (builder.sext(one, partial.type) for one in (activations, weights))
        return builder.add(partial, builder.mul(*wide))

    @staticmethod
    def finish(builder: Any, total: Any, partial: Any) -> Any:
        sums = builder.sext(partial, ir.VectorType(_I32, 16))
        for count in (8, 4):
            picks = (ir.VectorType(_I32, count)([*range(odd, 2 * count, 2)]) for odd in (0, 1))
            sums = builder.add(*(builder.shuffle_vector(sums, sums, pick) for pick in picks))
        return builder.add(total, sums)


Path = Vnni | Avx2 | Portable


@functools.cache
def available_paths() -> tuple[Path, ...]:
    """Those that the processor Numba compiles for can run, the fastest first."""
    present = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    paths = Vnni(), Avx2(), Portable()
    return tuple(path for path in paths if all(f"+{one}" in present for one in path.features))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
    return builder.call(function, arguments)
