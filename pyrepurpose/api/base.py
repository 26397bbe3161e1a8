"""The state of a `Database`, and the decorator of its public methods."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate

from pyrepurpose.api.arguments import validate_arguments
from pyrepurpose.api.errors import call_translating_errors
from pyrepurpose.core.limits import ResourceLimits


class DatabaseBase:
    """The attributes that every group of `Database` methods uses.

    Attributes:
        path: The DuckDB file.
        limits: The threads and memory that each call may use.
    """

    path: Path
    limits: ResourceLimits


def wrap_public_method[Instance: DatabaseBase, **Parameters, Result](
    method: Callable[Concatenate[Instance, Parameters], Result],
) -> Callable[Concatenate[Instance, Parameters], Result]:
    """Validate the arguments of `method` against its annotations, and translate its errors."""

    @wraps(method)
    def call_method(
        self: Instance, /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        validate_arguments(method, self, *args, **kwargs)
        return call_translating_errors(partial(method, self, *args, **kwargs), self.path)

    return call_method
