"""The compiler for users' methods, in which what is an error in Python is one too."""

import random
from typing import Any

import numpy as np
from numba import extending, types
from numba.core import cgutils, compiler, ir, typed_passes, untyped_passes

from .helpers import HelperCompiler
from .rewriting import Rewriter, compiler_pass
from .widening import widen

NO_CHANCE = "the rules are random, and a game with chance in it is not supported"
_DRAWS = {
    id(one) for module in (random, np.random) for one in vars(module).values() if callable(one)
}


@compiler_pass
def _refuse_chance(code: Rewriter) -> None:
    """When the draw is reached, since an option of the game may turn it off."""
    for statement in code:
        call = getattr(statement, "value", None)
        is_call = isinstance(call, ir.Expr) and call.op == "call"
        if is_call and id(code.constant(call.func)) in _DRAWS:  # type: ignore[union-attr]
            place = statement.loc
            message = ir.Const(f"{place.filename}, line {place.line}: {NO_CHANCE}", place)
            code.call(_raise, code.assign(message))


@extending.intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _raise(_: Any, message: Any) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        with builder.if_then(cgutils.true_bit):
            context.call_conv.return_user_exc(builder, ValueError, (message.literal_value,))
        return context.get_dummy_value()

    return types.none(message), emit


@compiler_pass
def _check_bounds(code: Rewriter) -> None:
    """Where Numba's `boundscheck` does not look."""
    for statement in code:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
            _check_store(code, statement)
        elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr):
            _check_expression(code, statement, statement.value)


def _check_store(code: Rewriter, store: Any) -> None:
    """`array.flat[index] = ...` and `position.array = ...`"""
    target, kind = store.target, code.types[store.target.name]
    if isinstance(kind, types.NumpyFlatType):
        index = store.index_var if isinstance(store, ir.StaticSetItem) else store.index
        code.call(_write_flat, target, index, store.value)
        code.drop()
    elif isinstance(kind, types.Record):
        field = kind.typeof(name := _field_name(code, store))
        if isinstance(field, types.NestedArray) and field != code.types[store.value.name]:
            array = code.assign(ir.Expr.getattr(target, name, store.loc), field)
            code.call(_fill, array, store.value)
            code.drop()


def _check_expression(code: Rewriter, statement: Any, expression: Any) -> None:
    """`array.flat[index]`, `array += other` and `np.add(one, other, array)`"""
    operands = []
    if expression.op in ("getitem", "static_getitem"):
        if isinstance(code.types[expression.value.name], types.NumpyFlatType):
            index = expression.index if expression.op == "getitem" else expression.index_var
            statement.value = code.call(_read_flat, expression.value, index)
    elif expression.op == "inplace_binop":
        operands = [expression.rhs, expression.lhs]
    elif expression.op == "call" and isinstance(ufunc := code.constant(expression.func), np.ufunc):
        operands = expression.args[: ufunc.nin + 1] * (len(expression.args) > ufunc.nin)
    for source in operands[:-1]:
        if all(isinstance(code.types[one.name], types.Array) for one in (source, operands[-1])):
            code.call(_check_fit, source, operands[-1])


def _field_name(code: Rewriter, statement: Any) -> Any:
    if isinstance(statement, ir.SetAttr):
        return statement.attr
    is_static = isinstance(statement, ir.StaticSetItem)
    key = statement.index if is_static else code.types[statement.index.name].literal_value
    return key if isinstance(key, str) else list(code.types[statement.target.name].fields)[key]


_helper: Any = extending.register_jitable(forceinline=True, pipeline_class=HelperCompiler)


@_helper  # type: ignore[untyped-decorator]
def _within(cells: Any, index: int) -> Any:
    place = np.int64(index)
    if not -len(cells) <= place < len(cells):
        raise IndexError("index is out of bounds")
    return place + len(cells) * (place < 0)


@_helper  # type: ignore[untyped-decorator]
def _read_flat(cells: Any, index: int) -> Any:
    return cells[_within(cells, index)]


@_helper  # type: ignore[untyped-decorator]
def _write_flat(cells: Any, index: int, value: Any) -> None:
    cells[_within(cells, index)] = value


@_helper  # type: ignore[untyped-decorator]
def _fill(field: Any, value: Any) -> None:
    given = np.asarray(value).copy()  # it may be a view of the field
    _check_fit(given, field)
    source = np.broadcast_to(given, field.shape)
    for index in np.ndindex(field.shape):
        field[index] = source[index]


@_helper  # type: ignore[untyped-decorator]
def _check_fit(source: Any, target: Any) -> None:
    for axis in range(-source.ndim, 0):
        if -axis > target.ndim or source.shape[axis] not in (1, target.shape[axis]):
            raise ValueError("an array does not have the shape of the one that it is written to")


class _Compiler(HelperCompiler):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(widen, untyped_passes.InlineClosureLikes)
        passes.add_pass_after(_refuse_chance, untyped_passes.InlineClosureLikes)
        passes.add_pass_after(_check_bounds, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]


# A user's method may also allocate.
CHECKED = {"_nrt": True, "boundscheck": True, "error_model": "python", "pipeline_class": _Compiler}
