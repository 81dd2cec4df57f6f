"""What the checks of other libraries' private parts share."""

import inspect
from typing import Any

Patch = tuple[type, str, object]  # A class, one of its own attributes, and what replaces that.


def require(condition: object, problem: str) -> None:
    if not condition:
        raise LookupError(problem)


def own_function(owner: type, name: str) -> Any:
    function = vars(owner).get(name)
    require(inspect.isfunction(function), f"{owner.__name__} has no method {name}")
    return function


def require_attributes(owner: type, *names: str) -> None:
    """Instances get these attributes in `__init__`, or the class declares them."""
    known = {*own_function(owner, "__init__").__code__.co_names, *inspect.get_annotations(owner)}
    require(known.issuperset(names), f"{owner.__name__} keeps other attributes")


def require_uses(owner: type, method: str, *names: str) -> None:
    used = own_function(owner, method).__code__.co_names
    require(set(used).issuperset(names), f"{owner.__name__}.{method} works in another way")
