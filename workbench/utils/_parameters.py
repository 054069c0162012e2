"""Constructor parameters that can be listed, displayed and cloned, as in scikit-learn.

Subclassing ``sklearn.base.BaseEstimator`` would add its import time to every miner.
"""

import inspect
from typing import Any


class ParameterMixin:
    """Add ``get_params`` and ``repr`` to a class that stores each parameter as an attribute."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters.

        Parameters
        ----------
        deep : bool, default True
            Unused; scikit-learn passes it.

        Returns
        -------
        dict
            The parameters by name.
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({arguments})"
