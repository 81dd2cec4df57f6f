"""What an SDK's annotations declare at each position in a frame, for all members of each union at once.

To count an annotation that does not apply costs only speed. Positions are made when a frame first reaches them, hold
nothing of that frame, and are shared by threads. One changes only by gaining a child, and `known` gives threads that
race the same one, and keeps it alive.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.string cimport memcmp

from sse_fast._json.scan cimport cursor

import inspect
import types
import typing

from sse_fast.compat._libraries import sdk_package

cdef tuple CHECKS = ("validators", "field_validators", "root_validators", "model_validators")
cdef object UNREADABLE = object()  # An annotation that makes its position `UNKNOWN`.


cdef bint is_plain(object metadata) except -1:
    """The SDKs' own metadata only names a union's tag or hides a secret. Any other may be a constraint."""
    return all([sdk_package(type(item)) is not None for item in metadata])


cdef bint has_own_code(object model) except -1:
    if sdk_package(model) is None or model.__pydantic_post_init__ or model.__pydantic_custom_init__:
        return True
    return any([getattr(model.__pydantic_decorators__, check, None) for check in CHECKS])


@cython.final
cdef class Position:
    def __cinit__(self, list annotations, dict known, bint is_root=False):
        """`known` has the positions under one root by the ids of their annotations, so recursive types make few."""
        self.annotations, self.known = annotations, known
        self.tags, self.models = set(), set()
        self.items, self.undeclared = [], []
        self.fields = {b"error": [UNREADABLE]} if is_root else {}  # The SDKs' own loops look at it.
        for annotation in annotations:
            self.declare(annotation)
        self.list_names()

    def __dealloc__(self):
        PyMem_Free(self.names)

    cdef Position member(self, cursor name, Py_ssize_t size):
        cdef Py_ssize_t number
        for number in range(self.name_count):
            if self.names[number].size == size and self.names[number].first == name[0]:
                if memcmp(self.names[number].text, name, size) == 0:
                    return self.child(number)
        return self.other_member()

    cdef Position other_member(self):
        return self.child(self.name_count)

    cdef Position element(self):
        return self.child(self.name_count + 1)

    cdef Position child(self, Py_ssize_t number):
        if (child := self.children[number]) is not None:
            return <Position>child
        if number < self.name_count:
            annotations = self.fields[self.names[number].text[:self.names[number].size]] + self.undeclared
        elif number == self.name_count:
            annotations = self.undeclared
        else:
            annotations = [*self.items, *self.models]  # A list in a model's place may be read as a list of that model.
        identity = frozenset([id(annotation) for annotation in annotations])
        if (child := self.known.get(identity)) is None:
            child = self.known.setdefault(identity, Position(annotations, self.known))
        self.children[number] = child
        return child

    cdef int list_names(self) except -1:
        cdef bytes name
        cdef cursor text
        self.children = [None] * (len(self.fields) + 2)
        self.names = <Name*>PyMem_Malloc(len(self.fields) * sizeof(Name))
        if self.names == NULL:
            raise MemoryError
        for name in self.fields:
            text = name
            self.names[self.name_count] = Name(text[0], len(name), text)
            self.name_count += 1
        return 0

    cdef int declare(self, object annotation) except -1:
        if annotation is None or annotation is types.NoneType or annotation is object or annotation is typing.Any:
            return 0
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is typing.Union or origin is types.UnionType:
            for argument in arguments:
                self.declare(argument)
            return 0
        if origin is typing.Annotated and is_plain(arguments[1:]):
            return self.declare(arguments[0])
        if hasattr(annotation, "__value__"):  # A type alias.
            return self.declare(annotation.__value__)
        self.traits |= DECLARED
        if annotation is bool:
            self.traits |= TAKES_BOOL
        elif annotation is int:
            self.traits |= TAKES_INT
        elif annotation is float:
            self.traits |= TAKES_FLOAT
        elif origin is typing.Literal:
            for tag in arguments:
                self.traits |= HAS_TAGS if type(tag) is str else TAKES_BOOL if type(tag) is bool else UNKNOWN
                self.tags.add(tag)
        elif origin is list:
            self.items.extend(arguments)
        elif origin is dict and arguments[:1] == (str,):
            self.undeclared.extend(arguments[1:])
        elif isinstance(annotation, type) and hasattr(annotation, "__pydantic_decorators__"):
            self.declare_model(annotation)
        elif annotation is not str:
            self.traits |= UNKNOWN
        return 0

    cdef int declare_model(self, object model) except -1:
        if model in self.models:
            return 0
        self.models.add(model)
        self.traits |= HAS_MODELS | (UNKNOWN if has_own_code(model) else 0)
        if any(["__pydantic_extra__" in inspect.get_annotations(base) for base in model.__mro__ if sdk_package(base)]):
            self.undeclared.append(UNREADABLE)
        for name, field in model.model_fields.items():
            if field.validation_alias not in (None, field.alias):
                self.traits |= UNKNOWN
            if field.alias not in (None, name):
                self.fields.setdefault(name.encode(), []).append(UNREADABLE)
            annotation = field.annotation if is_plain(field.metadata) else UNREADABLE
            self.fields.setdefault((field.alias or name).encode(), []).append(annotation)
        return 0


cdef Position root_of(object chunk_type):
    """None where no chunk of this type can be cloned."""
    cdef Position root = Position([chunk_type], {}, True)
    return root if root.traits & (HAS_MODELS | UNKNOWN) == HAS_MODELS else None
