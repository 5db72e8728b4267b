"""Arithmetic on small unsigned integers, as Python does it.

Numba widens them to uint64, in which 7 - 9 is 1.8e19. Here they become int64, except where they
meet a uint64, which is taken for a bitboard and left to wrap.
"""

import operator
from typing import Any

import numpy as np
from numba import extending, types
from numba.core import imputils, ir

from .rewriting import Rewriter, compiler_pass

_BINARY = ("binop", "inplace_binop")
_TYPED_BY_THE_LEFT = {operator.lshift, operator.rshift, operator.pow}
_ARITHMETIC = {operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod}
_ARITHMETIC |= {operator.and_, operator.or_, operator.xor, *_TYPED_BY_THE_LEFT}
_ON_NUMBERS = (range, divmod, pow)
_TOTALS = ("sum", "prod", "cumsum", "cumprod", "trace", "nansum", "nanprod")


@compiler_pass
def widen(code: Rewriter) -> None:
    expressions: list[Any] = [getattr(statement, "value", None) for statement in code]
    # In `bits | (cell << 8)`, the cell meets the bitboard too.
    left_of = {one.rhs.name: one.lhs for one in expressions if _operator(one)}
    for statement in code:
        expression = getattr(statement, "value", None)
        if not isinstance(statement, ir.Assign) or not isinstance(expression, ir.Expr):
            continue
        left = left_of.get(statement.target.name) if statement.target.is_temp else None
        met = [left] if left and code.has_passed(left) else []
        if _operator(expression):
            _widen_operands(code, expression, met)
        elif expression.op == "unary" and expression.fn is not operator.not_:
            expression.value = code.call(_signed, expression.value, *met)
        elif expression.op == "call":
            _widen_call(code, statement)


def _operator(expression: Any) -> Any:
    if isinstance(expression, ir.Expr) and expression.op in _BINARY:
        function = expression.fn if expression.op == "binop" else expression.immutable_fn
        return function if function in _ARITHMETIC else None
    return None


def _widen_operands(code: Rewriter, expression: Any, others: list[Any]) -> None:
    operands = [expression.lhs, expression.rhs]
    sources = [code.definition(one) for one in operands]
    if any(getattr(one, "op", "").startswith("build_") for one in sources):
        return  # Numba could not tell what an empty list holds through a call
    has_literal = any(isinstance(one, ir.Const) for one in sources)
    if _operator(expression) in _TYPED_BY_THE_LEFT or not has_literal:
        # One signed operand, such as a literal, is enough for a signed result.
        expression.lhs = code.call(_signed, *operands, *others)


def _widen_call(code: Rewriter, statement: Any) -> None:
    call = statement.value
    function, source = code.constant(call.func), code.definition(call.func)
    if any(function is one for one in _ON_NUMBERS):
        call.args = [code.call(_signed, one, *call.args) for one in call.args]
    elif call.args and any(function is getattr(np, name) for name in _TOTALS):
        statement.value = code.call(_total, code.assign(call), call.args[0])
    elif function is None and getattr(source, "op", None) == "getattr" and source.attr in _TOTALS:
        statement.value = code.call(_total, code.assign(call), source.value)


def _is_small(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and not kind.signed and kind.bitwidth < 64


@extending.intrinsic  # type: ignore[untyped-decorator]
def _signed(_: Any, number: Any, *met: Any) -> Any:
    result = types.int64 if _is_small(number) and types.uint64 not in met else number
    return result(number, types.StarArgTuple.from_types(met)), _emit_cast


@extending.intrinsic  # type: ignore[untyped-decorator]
def _total(_: Any, total: Any, items: Any) -> Any:
    result = total
    if _is_small(getattr(items, "dtype", None)):
        if total == types.uint64:
            result = types.int64
        elif getattr(total, "dtype", None) == types.uint64:
            result = total.copy(dtype=types.int64)
    return result(total, items), _emit_cast


def _emit_cast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value, result = values[0], signature.return_type
    if isinstance(result, types.Integer):  # arrays of int64 and of uint64 are alike to LLVM
        value = context.cast(builder, value, signature.args[0], result)
    return imputils.impl_ret_borrowed(context, builder, result, value)
