"""Python calls as data, which can be evaluated and can be formatted as source code.

``Expression("wb").t_patterns(Expression("log"))`` records the call without making it. Values enter
the source code through ``repr``, so a user's names and paths remain data.
"""

from typing import Any

import workbench


class Expression:
    """A variable, followed by attribute accesses, subscripts and calls."""

    def __init__(self, variable: str, *operations: tuple[str, Any]) -> None:
        self._variable, self._operations = variable, operations

    def __getattr__(self, name: str) -> "Expression":
        if name.startswith("_"):
            raise AttributeError(name)
        return Expression(self._variable, *self._operations, ("attribute", name))

    def __getitem__(self, key: Any) -> "Expression":
        return Expression(self._variable, *self._operations, ("item", key))

    def __call__(self, *arguments: Any, **options: Any) -> "Expression":
        """Record a call. Options that are ``None`` are omitted."""
        options = {name: value for name, value in options.items() if value is not None}
        return Expression(self._variable, *self._operations, ("call", (arguments, options)))

    def __repr__(self) -> str:
        source = self._variable
        for kind, operand in self._operations:
            if kind == "call":
                options = (f"{name}={value!r}" for name, value in operand[1].items())
                source += f"({', '.join([*map(repr, operand[0]), *options])})"
            else:
                source += f".{operand}" if kind == "attribute" else f"[{operand!r}]"
        return source


class MiningFunction:
    """A program as a function from ``log`` to ``found``."""

    def __init__(self, program: "Program") -> None:
        self.program = program

    def __call__(self, log: Any) -> Any:
        return run_program(self.program, log=log)["found"]


Program = list[tuple[str, Expression | MiningFunction]]  # assignments, in order
WB, LOG = Expression("wb"), Expression("log")


def evaluate_expression(expression: Any, variables: dict[str, Any]) -> Any:
    """Return the value of an ``Expression``. Any other object is its own value."""
    if not isinstance(expression, Expression):
        return expression
    value = variables[expression._variable]
    for kind, operand in expression._operations:
        if kind == "call":
            options = {k: evaluate_expression(v, variables) for k, v in operand[1].items()}
            value = value(*(evaluate_expression(a, variables) for a in operand[0]), **options)
        else:
            value = getattr(value, operand) if kind == "attribute" else value[operand]
    return value


def run_program(program: Program, **variables: Any) -> dict[str, Any]:
    """Evaluate the assignments, and return the variables."""
    variables["wb"] = workbench
    for name, expression in program:
        variables[name] = evaluate_expression(expression, variables)
    return variables


def format_program(program: Program) -> list[str]:
    """Return the lines of Python that make the same assignments."""
    lines = []
    for name, value in program:
        if isinstance(value, MiningFunction):
            body = [*format_program(value.program), "return found"]
            lines += [f"def {name}(log):", *(f"    {line}" for line in body)]
        else:
            lines.append(f"{name} = {value!r}")
    return lines
