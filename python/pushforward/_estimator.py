"""scikit-learn's protocol for estimators, which needs neither scikit-learn nor its import time."""

import inspect
from typing import Any, Self

import numpy as np

from ._core import InputError


class Estimator:
    """Its parameters are the arguments of `__init__`, stored under their own names."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params()
        for name, value in parameters.items():
            if name not in known:
                raise InputError(f"there is no parameter {name!r}; there are {', '.join(known)}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def _not_fitted(self) -> Exception:
        message = f"this {type(self).__name__} is not fitted yet: call fit first"
        try:
            from sklearn.exceptions import NotFittedError
        except ImportError:
            return InputError(message)
        error: Exception = NotFittedError(message)
        return error


def split_columns(X: Any) -> tuple[list[str] | None, list[Any]]:
    """The columns of a table, and their names if it has any.

    scikit-learn's checks prescribe the wording of these errors.
    """
    if hasattr(X, "toarray"):
        raise TypeError("sparse input is not supported: pass X.toarray()")
    if isinstance(X, dict) or hasattr(X, "columns"):
        keys = list(getattr(X, "columns", X))
        if len(set(keys)) < len(keys):
            raise InputError(f"two columns are named {max(keys, key=keys.count)!r}")
        named = all(isinstance(key, str) for key in keys)
        return keys if named else None, [X[key] for key in keys]
    rows = np.asanyarray(X)
    if rows.dtype.kind == "U" and not isinstance(X, np.ndarray):
        rows = np.array(X, dtype=object)  # Numbers beside text stay numbers.
    if rows.dtype.kind == "c":
        raise InputError("Complex data not supported")
    if rows.ndim != 2:
        raise InputError(
            f"expected one row per point, but got shape {rows.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is a single column"
        )
    if rows.shape[1] == 0:
        raise InputError(f"0 feature(s) (shape={rows.shape}) while a minimum of 1 is required.")
    return None, list(np.asarray(rows).T if isinstance(rows, np.matrix) else rows.T)
