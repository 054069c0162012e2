"""Find notebooks, and check parameters and grids against their ``parameters`` cell.

papermill only warns of a wrong name and guesses types. Here a parameter's type is its annotation,
else that of its default. ``Literal[...]`` lists choices, and ``Path`` allows any path that exists.
"""

import ast
import csv
import itertools
import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from workbench.utils._files import PathLike, get_bundled_directory
from workbench.utils._validation import check_choice, make_name_error

FULL_RUN_DEFAULTS = {"size": "paper", "data": "auto"}
MAX_POINTS = 100_000
PLAN_KEYS = ("notebook", "grid", "parameters", "out", "jobs", "scheduler", "timeout")


@dataclass(frozen=True)
class Parameter:
    """One line of a ``parameters`` cell. ``types`` are names such as ``int`` or ``list[float]``."""

    name: str
    default: Any
    types: tuple[str, ...]
    choices: tuple[Any, ...] = ()

    def convert_value(self, value: Any) -> Any:
        """A value from Python, or its text from the command line, in this parameter's type."""
        for choice in self.choices:
            if value == choice or value == str(choice):
                return choice
        for kind in sorted(self.types, key=lambda kind: kind == "str"):
            try:
                converted = _convert_to_type(kind, value)
            except (ValueError, TypeError):
                continue
            if self.name == "random_state" and kind == "int" and not 0 <= converted < 2**31:
                raise ValueError(f"random_state must be from 0 to {2**31 - 1}, not {value}.")
            return converted
        if self.choices:
            paths = ["a path that exists"] if "Path" in self.types else []
            raise make_name_error(self.name, value, [*self.choices, *paths])
        raise ValueError(f"{self.name} must be {' or '.join(self.types)}, got {value!r}.")


def _convert_to_type(kind: str, value: Any) -> Any:
    if kind.startswith("list"):
        parts = value.strip("[]").split(",") if isinstance(value, str) else value
        return [_convert_to_type(kind[5:-1] or "Any", part) for part in parts]
    text = str(value).strip()
    match kind:
        case "int":
            return int(text)
        case "float" if math.isfinite(float(text)):
            return float(text)
        case "bool" if text.lower() in ("true", "false"):
            return text.lower() == "true"
        case "None" if text.lower() == "none":
            return None
        case "str":
            return str(value)
        case "Path" if text and Path(value).expanduser().exists():
            path = Path(value).expanduser()
            # As a bare word, the directory ./mit would be taken for the data set of that name.
            return f"./{path}" if str(path) == path.stem else str(path)
        case "Any":
            try:
                return ast.literal_eval(text)
            except (ValueError, SyntaxError):
                return value
    raise ValueError(kind)


@dataclass(frozen=True)
class Notebook:
    """A notebook file and its parameters."""

    path: Path
    content: Any  # as it was when opened; a later edit does not reach a run
    parameters: dict[str, Parameter]

    @property
    def name(self) -> str:
        """The file's name without ``.ipynb``."""
        return self.path.stem

    @property
    def code(self) -> str:
        """The source of the code cells."""
        return "\n".join(cell.source for cell in self.content.cells if cell.cell_type == "code")

    def resolve_parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter's value: the given one, else that of a full run, else the default."""
        values = {name: parameter.default for name, parameter in self.parameters.items()}
        for name, value in FULL_RUN_DEFAULTS.items():
            if name in values and value in self.parameters[name].choices:
                values[name] = value
        for name, value in given.items():
            if name not in values:
                raise make_name_error(f"parameter of {self.name}", name, values)
            values[name] = self.parameters[name].convert_value(value)
        return values


def list_experiments() -> dict[str, Path]:
    """The notebooks that reproduce the papers, by name."""
    paths = sorted(get_bundled_directory("notebooks").glob("*.ipynb"))
    return {path.stem: path for path in paths if path.stem != "explore"}


def open_notebook(name: PathLike) -> Notebook:
    """An experiment by its name, or any notebook by its path."""
    path, known = Path(name), list_experiments()
    if path.suffix != ".ipynb" or not path.is_file():
        stem = str(name).removesuffix(".ipynb")
        if stem not in known:
            raise make_name_error("notebook", name, known)
        path = known[stem]
    content = nbformat.read(path, as_version=4)
    cells = content.cells
    tagged = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ())]
    try:
        parameters = list(_parse_parameters(ast.parse("\n".join(tagged)).body))
    except (ValueError, SyntaxError):
        raise ValueError(f"{path.name}: the parameters cell may only set plain values.") from None
    return Notebook(path, content, {parameter.name: parameter for parameter in parameters})


def _parse_parameters(statements: list[ast.stmt]) -> Iterable[Parameter]:
    for statement in statements:
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as value):
                types, choices = [], []
                for part in _flatten_union(annotation):
                    if isinstance(part, ast.Subscript) and "Literal" in ast.unparse(part.value):
                        choices += ast.literal_eval(f"[{ast.unparse(part.slice).strip('()')}]")
                    else:
                        types.append(ast.unparse(part))
                yield Parameter(name, ast.literal_eval(value), tuple(types), tuple(choices))
            case ast.Assign([ast.Name(name)], value):
                default = ast.literal_eval(value)
                plain = isinstance(default, bool | int | float | str)
                yield Parameter(name, default, (type(default).__name__ if plain else "Any",))


def _flatten_union(node: ast.expr) -> list[ast.expr]:
    return (
        _flatten_union(node.left) + _flatten_union(node.right)
        if isinstance(node, ast.BinOp)
        else [node]
    )


def parse_grid(settings: Iterable[str]) -> dict[str, list[str]]:
    """From texts such as ``alpha=0.01,0.05``. Quote a value that holds a comma."""
    grid: dict[str, list[str]] = {}
    for setting in settings:
        name, _, values = setting.partition("=")
        if not values:
            raise ValueError(f'"{setting}" is not a grid. Write NAME=V1,V2.')
        grid.setdefault(name.strip(), []).extend(*csv.reader([values], skipinitialspace=True))
    return grid


def read_plan(name: str) -> dict[str, Any]:
    """The arguments of ``sweep`` that a TOML file gives. Any other name is the notebook's."""
    plan: dict[str, Any] = {"notebook": name}
    if name.endswith(".toml"):
        try:
            plan = tomllib.loads(Path(name).read_text("utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"{name}: {error}") from None
        for key, value in plan.items():
            check_choice(f"key in {name}", key, PLAN_KEYS)
            if isinstance(value, dict) != (key in ("grid", "parameters")):
                raise ValueError(f"{name}: grid and parameters are tables, and {key} is not so.")
        if "notebook" not in plan:
            raise ValueError(f'{name} names no notebook. Add notebook = "NAME".')
    return {"grid": {}, "parameters": {}} | plan


def expand_grid(
    notebook: Notebook, grid: Mapping[str, Iterable[Any]], fixed: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Every parameter's value at each point. The grid's last name changes fastest."""
    base, axes = notebook.resolve_parameters(fixed), {}
    if not grid:
        raise ValueError("The grid is empty. Give a parameter and its values, as in -g NAME=V1,V2.")
    for name, values in grid.items():
        if name in fixed:
            raise ValueError(f"{name} is both in the grid and fixed. Give it once.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ValueError(f"The grid needs a list of values for {name}, got {values!r}.")
        converted = [notebook.resolve_parameters({name: value})[name] for value in values]
        axes[name] = list({repr(value): value for value in converted}.values())
    size = math.prod(map(len, axes.values()))
    if not 0 < size <= MAX_POINTS:
        raise ValueError(f"The grid has {size:,} points. It must have from 1 to {MAX_POINTS:,}.")
    return [base | dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
