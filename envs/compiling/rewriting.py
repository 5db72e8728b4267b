"""What Jigo's compiler passes share: they put calls into Numba's form of a function."""

from collections.abc import Callable, Iterator
from typing import Any

from numba.core import compiler_machinery, ir, ir_utils


class Rewriter:
    """Iterate over the statements. A `call` goes in ahead of the present one."""

    def __init__(self, state: Any) -> None:
        self._state = state
        self.types = state.typemap  # by a variable's name, once they have been inferred

    def __iter__(self) -> Iterator[Any]:
        for block in self._state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                self._block, self._statement = block, statement
                block.body.append(statement)
                yield statement
        self._state.func_ir._definitions = ir_utils.build_definitions(self._state.func_ir.blocks)

    def definition(self, variable: Any) -> Any:
        """None unless it has exactly one."""
        try:
            return self._state.func_ir.get_definition(variable)
        except KeyError:
            return None

    def has_passed(self, variable: Any) -> bool:
        """Whether it has its value by the present statement."""
        earlier = self._block.find_insts(ir.Assign)
        return not variable.is_temp or any(one.target.name == variable.name for one in earlier)

    def constant(self, variable: Any) -> Any:
        """The global, or attribute of a global, that it holds. Otherwise None."""
        found = self.definition(variable)
        if getattr(found, "op", None) == "getattr":
            return getattr(self.constant(found.value), found.attr, None)
        return found.value if isinstance(found, ir.Global | ir.FreeVar) else None

    def call(self, function: Any, *arguments: Any) -> Any:
        """Returns the variable that holds the result."""
        context, place = self._state.typingctx, self._statement.loc
        kind = context.resolve_value_type(function)
        callee = self.assign(ir.Global(function.__name__, function, place), kind)
        call = ir.Expr.call(callee, list(arguments), (), place)
        if self.types is None:
            return self.assign(call)
        given = tuple(self.types[one.name] for one in arguments)
        self._state.calltypes[call] = signature = context.resolve_function_type(kind, given, {})
        return self.assign(call, signature.return_type)

    def assign(self, value: Any, kind: Any = None) -> Any:
        place = self._statement.loc
        variable = self._block.scope.make_temp(place)
        if self.types is not None:
            self.types[variable.name] = kind
        self._block.body.insert(-1, ir.Assign(value, variable, place))
        return variable

    def drop(self) -> None:
        """Leave the present statement out."""
        self._block.body.pop()


def compiler_pass(rewrite: Callable[[Rewriter], None]) -> Any:
    class Pass(compiler_machinery.FunctionPass):  # type: ignore[misc]
        _name = f"{rewrite.__module__}.{rewrite.__name__}"

        def __init__(self) -> None:
            super().__init__()

        def run_pass(self, state: Any) -> bool:
            rewrite(Rewriter(state))
            return True

    return compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)(Pass)
