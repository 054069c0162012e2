"""The declared API: its docstrings, its page in the docs, and the imports that may use it."""

import importlib
import inspect
import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import workbench as wb

ROOT = Path(__file__).parents[1]
# Missing docstring or summary; missing, unknown, misordered, untyped or undescribed parameters;
# missing or undescribed return values.
NUMPYDOC_CHECKS = {"GL08", "SS01", "PR01", "PR02", "PR03", "PR04", "PR07", "RT01", "RT03", "YD01"}


def iter_declared_names(module=wb):
    """Yield the dotted name and the object of every export, in subpackages too."""
    for name in getattr(module, "__all__", ()):
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from iter_declared_names(value)
        else:
            yield f"{module.__name__}.{name}", value
    if module is wb.roughsets or module is wb.events:  # a function named like its module
        submodule = module.discretise if module is wb.roughsets else module.onsets
        name = submodule.__name__.rpartition(".")[2]
        yield f"{submodule.__name__}.{name}", getattr(submodule, name)


def iter_public_callables():
    """Yield every declared function and class, and the methods that the library defines."""
    for name, value in iter_declared_names():
        if inspect.isfunction(value) or inspect.isclass(value):
            yield name, value
        for attribute, member in inspect.getmembers_static(value) if inspect.isclass(value) else ():
            is_own = str(getattr(member, "__module__", "")).startswith("workbench")
            if is_own and attribute[0] != "_" and inspect.isroutine(member):
                yield f"{name}.{attribute}", member


@pytest.mark.slow
def test_public_callables_have_complete_numpy_docstrings():
    from numpydoc.validate import validate

    errors = [
        (name, message)
        for name, _ in iter_public_callables()
        for code, message in validate(name)["errors"]
        if code in NUMPYDOC_CHECKS
    ]
    assert errors == []


def test_api_page_lists_every_declared_name():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    names = [name for name, _ in iter_declared_names() if ".experiments." not in name]
    assert [name for name in names if not re.search(rf"[`.]{name.split('.')[-1]}`", page)] == []


def test_notebooks_and_docs_import_only_declared_names():
    declared = {id(value) for _, value in iter_declared_names()}
    texts = [path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]]
    for path in ROOT.glob("notebooks/*.ipynb"):
        texts += [cell.source for cell in nbformat.read(path, as_version=4).cells]
    imports = re.findall(r"from (workbench[\w.]*) import (\([^)]*\)|[\w, ]+)", "\n".join(texts))
    assert imports
    for module, names in imports:
        assert "._" not in module
        for name in re.findall(r"(\w+)(?: as \w+)?", names):
            value = getattr(importlib.import_module(module), name)
            assert id(value) in declared or inspect.ismodule(value), f"{module}.{name}"


def test_result_tables_are_annotated_as_dataframes():
    for method in (wb.Patterns.to_frame, wb.Patterns.occurrences, wb.EventLog.to_frame):
        assert inspect.signature(method).return_annotation in (pd.DataFrame, "pd.DataFrame")
