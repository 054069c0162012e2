import nbformat
import pytest

PARAMETERS = """from typing import Literal
x: float = 1.0
state = "OFF"
fail = False
size: Literal["small", "paper"] = "small"
"""
BODY = """import pandas as pd, workbench as wb
run = wb.Run()
run.table("names", pd.DataFrame({"name": ["<b>x</b>", "=1+1", state]}), "Names")
assert not fail, "it broke"
run.metrics(double=2 * x)
"""


@pytest.fixture
def write_notebook(tmp_path):
    def write_file(name, parameters=PARAMETERS, body=BODY):
        cells = [nbformat.v4.new_code_cell(source) for source in (parameters, body)]
        cells[0].metadata["tags"] = ["parameters"]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
        return tmp_path / f"{name}.ipynb"

    return write_file
