import pytest

from workbench.explorer._server import _is_usable
from workbench.utils._files import get_bundled_directory


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", '{"nbformat": 4}', '{"nbformat": 99}'])
def test_damaged_notebook_is_not_reused(tmp_path, text):
    (path := tmp_path / "a.ipynb").write_text(text)
    assert not _is_usable(path)
    assert _is_usable(get_bundled_directory("notebooks") / "explore.ipynb")
