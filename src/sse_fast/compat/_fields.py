"""Which members of a chunk can change without changing how pydantic builds it, read from the models' annotations.

This goes by name, over every model that the chunk's type can reach, so it holds whichever member of a union wins.
"""

import inspect
import types
import typing
from functools import lru_cache
from typing import Any

from sse_fast.compat._libraries import sdk_package

_SCALARS = (str, int, float)
_PLAIN_CONTAINERS = (list, dict, typing.Union, types.UnionType)
_CHECKS = ("validators", "field_validators", "root_validators", "model_validators")


class Fields:
    """`free[name]` is the one scalar type that may vary under a declared name, or None. Other names are extras."""

    def __init__(self) -> None:
        self.models: set[type] = set()
        self.free: dict[str, type | None] = {}
        self.opaque = {"error"}  # Nothing in these may vary. The SDKs' own loops look at `error`.
        self.declared = {"error"}
        self.typed_extras: set[type] = set()  # Models that validate their extras too.
        self.aliases: set[str] = set()  # Both names of each field that has two.
        self.checked = False  # Some model has a validator or is a user's own, and so could look at anything.

    def _visit(self, annotation: Any, name: str) -> None:
        origin = typing.get_origin(annotation)
        if annotation in (None, type(None), object, Any, bool):
            return
        if annotation in _SCALARS:
            self.free[name] = annotation if self.free.get(name, annotation) is annotation else None
        elif origin is typing.Annotated:
            self._visit(annotation.__origin__, name)
            self._constrain(annotation.__metadata__, name)
        elif origin in _PLAIN_CONTAINERS:
            for argument in typing.get_args(annotation)[origin is dict :]:
                self._visit(argument, name)
        elif origin is typing.Literal:
            self.free[name] = None
        elif hasattr(annotation, "__value__"):  # A type alias, which may be recursive.
            if annotation not in self.models:
                self.models.add(annotation)
                self._visit(annotation.__value__, name)
            elif not _only_models(annotation.__value__):
                self.opaque.add(name)
        elif isinstance(annotation, type) and hasattr(annotation, "__pydantic_decorators__"):
            self._visit_model(annotation)
        else:
            self.opaque.add(name)

    def _constrain(self, metadata: Any, name: str) -> None:
        """The SDKs' own annotations only name a union's tag. Any other may be a constraint."""
        if not all(_from_an_sdk(type(item)) for item in metadata):
            self.opaque.add(name)

    def _visit_model(self, model: Any) -> None:
        if model in self.models:
            return
        self.models.add(model)
        self.checked |= any(getattr(model.__pydantic_decorators__, check, None) for check in _CHECKS)
        self.checked |= bool(model.__pydantic_post_init__ or model.__pydantic_custom_init__) or not _from_an_sdk(model)
        if "__pydantic_extra__" in inspect.get_annotations(model):
            self.typed_extras.add(model)
        for name, field in model.model_fields.items():
            self.declared |= {name, field.alias or name}
            if field.alias not in (None, name):
                self.aliases |= {name, field.alias}
            self._visit(field.annotation, field.alias or name)
            self._constrain(field.metadata, field.alias or name)


def _from_an_sdk(kind: type) -> bool:
    return sdk_package(kind) is not None


def _only_models(annotation: Any) -> bool:
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Annotated:
        return _only_models(arguments[0])
    return all(map(_only_models, arguments)) if arguments else hasattr(annotation, "__pydantic_decorators__")


@lru_cache(maxsize=64)
def fields_under(cast_to: Any) -> Fields | None:
    """None where chunks of this type must not be cloned."""
    fields = Fields()
    fields._visit(cast_to, "")
    return None if fields.checked or "" in fields.opaque or not fields.models else fields
