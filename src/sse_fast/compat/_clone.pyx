"""Builds an SDK's chunk as a copy of one that the SDK built earlier in the same stream, with the values that changed.

A plan pairs each part of a parsed frame with the part of the model that it became. A later frame fits when it has
the same members in the same order, and differs only where `_fields` allows, in scalars that the SDK passed through
untouched. No rule of the SDK's is repeated here, and a clone shares nothing mutable.
"""

cimport cython
from cpython.dict cimport PyDict_Copy, PyDict_Next
from cpython.object cimport PyObject
from cpython.set cimport PySet_New

from functools import lru_cache
from inspect import getattr_static
from types import GetSetDescriptorType, MemberDescriptorType

from sse_fast.compat._fields import SCALARS, fields_under

cdef extern from "Python.h":
    ctypedef struct Slots "PyTypeObject":
        object (*tp_alloc)(Slots*, Py_ssize_t)
        int (*tp_descr_set)(object, object, object) except -1

cdef enum:
    MAX_PLANS = 12
    MAX_NODES = 160
    FREE_MISSES = 8  # After these, a stream that does not repeat is learned from less often.
    # Kinds of node.
    CONSTANT
    SCALAR
    ANYTHING  # An extra that no model declares.
    EACH  # A list of any length above 0 whose elements all fit one node.
    SEQUENCE
    MAPPING
    MODEL

cdef tuple STATE = ("__dict__", "__pydantic_extra__", "__pydantic_fields_set__", "__pydantic_private__")
cdef tuple IMMUTABLE = (*SCALARS, bool, type(None))


class Unfit(Exception):
    """The model is not a plain image of the frame."""


cdef inline bint encodable(str text) except -1:
    """pydantic refuses a lone surrogate, which sends the SDK down another path."""
    cdef Py_UCS4 letter
    if not text.isascii():
        for letter in text:
            if 0xD800 <= <unsigned int>letter <= 0xDFFF:
                return False
    return True


cdef inline int put(object descriptor, object model, object value) except -1:
    return (<Slots*>(<PyObject*>descriptor).ob_type).tp_descr_set(descriptor, model, value)


@lru_cache(maxsize=1024)
def setters_of(model):
    """The descriptors of a model's state. Setting through them spares `__new__` and four lookups for each clone."""
    found = tuple([getattr_static(model, name, None) for name in STATE[1:]])
    own = next((vars(base)["__dict__"] for base in model.__mro__ if "__dict__" in vars(base)), None)
    if type(own) is not GetSetDescriptorType or any([type(slot) is not MemberDescriptorType for slot in found]):
        raise Unfit
    return (own, *found)


@cython.final
cdef class Node:
    cdef int kind
    cdef object value  # CONSTANT: the frame's value. SCALAR: its type. MODEL: the class.
    cdef object built  # CONSTANT: what it became.
    cdef str key  # Its name in the frame's object,
    cdef str attribute  # and in the model's `__dict__`, unless it went to the extras.
    cdef list children
    cdef dict attributes  # MODEL, with None where a child goes. Its values are all immutable.
    cdef dict extras
    cdef set fields_set
    cdef tuple setters
    cdef bint as_is  # The SDK keeps the frame's own object here, so a clone does too.

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef bint fits(self, object data) except -1:
        cdef Py_ssize_t position = 0, i = 0
        cdef PyObject* key
        cdef PyObject* member
        if self.kind == CONSTANT:
            return data is self.value or (type(data) is type(self.value) and data == self.value and data != 0)
        if self.kind == SCALAR:
            return type(data) is self.value and (type(data) is not str or encodable(<str>data))
        if self.kind == EACH or self.kind == SEQUENCE:
            if type(data) is not list:
                return False
            if len(<list>data) == 0 if self.kind == EACH else len(<list>data) != len(self.children):
                return False
            for element in <list>data:
                if not (<Node>self.children[i]).fits(element):
                    return False
                i += self.kind == SEQUENCE
            return True
        if self.kind == ANYTHING:
            return True
        if type(data) is not dict or len(<dict>data) != len(self.children):
            return False
        while PyDict_Next(data, &position, &key, &member):
            if <object>key is not (<Node>self.children[i]).key and <object>key != (<Node>self.children[i]).key:
                return False
            if not (<Node>self.children[i]).fits(<object>member):
                return False
            i += 1
        return True

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef object build(self, object data):
        cdef Py_ssize_t position = 0
        cdef PyObject* member
        cdef Node child
        cdef dict attributes, extras
        if self.as_is:
            return data
        if self.kind == CONSTANT:
            return self.built
        if self.kind == EACH:
            return [(<Node>self.children[0]).build(element) for element in <list>data]
        if self.kind == SEQUENCE:
            return [(<Node>self.children[i]).build(data[i]) for i in range(len(self.children))]
        if self.kind == MAPPING:
            return {child.key: child.build(data[child.key]) for child in self.children}
        attributes = PyDict_Copy(self.attributes)
        extras = None if self.extras is None else PyDict_Copy(self.extras)
        for child in self.children:
            if not PyDict_Next(data, &position, NULL, &member):
                raise RuntimeError("the frame changed while its chunk was being built")
            if child.kind == CONSTANT:
                continue
            if child.attribute is None:
                extras[child.key] = child.build(<object>member)
            else:
                attributes[child.attribute] = child.build(<object>member)
        model = (<Slots*>self.value).tp_alloc(<Slots*>self.value, 0)
        put(self.setters[0], model, attributes)
        put(self.setters[1], model, extras)
        put(self.setters[2], model, PySet_New(self.fields_set))
        put(self.setters[3], model, None)
        return model


@cython.final
cdef class Planner:
    cdef dict free
    cdef set opaque, models, aliases, declared, typed_extras
    cdef Py_ssize_t room

    def __cinit__(self, fields):
        self.free, self.opaque, self.models = fields.free, fields.opaque, fields.models
        self.aliases, self.declared, self.typed_extras = fields.aliases, fields.declared, fields.typed_extras
        self.room = MAX_NODES

    cdef Node plan(self, object data, object built, tuple names, bint frozen):
        """`names` are those that the value stands under, back to the nearest model."""
        cdef Node node = Node.__new__(Node)
        self.room -= 1
        if self.room < 0:
            raise Unfit
        if type(data) is list:
            if type(built) is not list or len(built) != len(data):
                raise Unfit
            self.plan_list(node, data, built, names, frozen)
        elif type(data) is not dict:
            if type(built) not in IMMUTABLE:
                raise Unfit
            node.kind, node.value, node.built = CONSTANT, data, built
            if not frozen and type(built) is type(data) and built == data and self.may_vary(data, names):
                node.kind, node.value, node.built, node.as_is = SCALAR, type(data), None, True
        elif type(built) is dict:
            if list(built) != list(data):
                raise Unfit
            node.kind = MAPPING
            node.children = [self.plan_member(key, data[key], built[key], names, frozen) for key in data]
        elif type(built) in self.models and built.__pydantic_private__ is None:
            self.plan_model(node, data, built, frozen)
        else:
            raise Unfit
        node.as_is |= built is data and node.kind != CONSTANT
        return node

    cdef bint may_vary(self, object data, tuple names) except -1:
        if type(data) not in SCALARS or (type(data) is str and not encodable(data)):
            return False
        for name in names:
            if self.free.get(name, type(data)) is not type(data):
                return False
        return True

    cdef plan_list(self, Node node, list data, list built, tuple names, bint frozen):
        cdef Node first
        node.kind, node.children = SEQUENCE, []
        if not data:
            return
        first = self.plan(data[0], built[0], names, frozen)
        node.children.append(first)
        if not frozen:
            for element in data:
                if not first.fits(element):
                    break
            else:
                node.kind = EACH
                return
        for i in range(1, len(data)):
            node.children.append(self.plan(data[i], built[i], names, frozen))

    cdef Node plan_member(self, str key, object data, object built, tuple names, bint frozen):
        cdef Node child = self.plan(data, built, names + (key,), frozen or key in self.opaque)
        child.key = key
        return child

    cdef plan_model(self, Node node, dict data, object built, bint frozen):
        cdef Node child
        cdef dict place
        extras = built.__pydantic_extra__
        if extras and type(built) in self.typed_extras:
            raise Unfit
        node.kind, node.value, node.children = MODEL, type(built), []
        node.setters = setters_of(type(built))
        node.attributes = dict(built.__dict__)
        node.extras = None if extras is None else dict(extras)
        node.fields_set = set(built.__pydantic_fields_set__)
        for key, member in data.items():
            if key in self.aliases or (key in node.attributes) == (extras is not None and key in node.extras):
                raise Unfit
            place = node.attributes if key in node.attributes else node.extras
            if place is node.extras and place[key] is member and key not in self.declared and not frozen:
                child = Node.__new__(Node)
                child.kind, child.key, child.as_is = ANYTHING, key, True
            else:
                child = self.plan_member(key, member, place[key], (), frozen)
            node.children.append(child)
            if place is node.attributes:
                child.attribute = key
            if child.kind != CONSTANT:
                place[key] = None
        for default in node.attributes.values():
            if type(default) not in IMMUTABLE:
                raise Unfit
        if extras is not None and not node.extras.keys() <= data.keys():
            raise Unfit


@cython.final
cdef class Cloner:
    """Stands in for a client's bound `_process_response_data`. A stream takes it once, so plans never cross streams."""

    cdef object stock, cast_to, fields
    cdef list plans
    cdef Py_ssize_t calls, misses

    def __cinit__(self, stock):
        self.stock = stock
        self.plans = []

    def __call__(self, *, data, cast_to, response):
        cdef Node plan
        cdef Py_ssize_t i = 0
        if cast_to is self.cast_to:
            for plan in self.plans:
                if plan.fits(data):
                    if i:
                        self.plans.insert(0, self.plans.pop(i))
                    self.misses = 0
                    return plan.build(data)
                i += 1
        built = self.stock(data=data, cast_to=cast_to, response=response)
        self.calls += 1
        if self.calls > 1 and type(data) is dict:  # One call is no stream.
            self.learn(data, built, cast_to)
        return built

    cdef learn(self, dict data, object built, object cast_to):
        if cast_to is not self.cast_to:
            self.cast_to, self.fields, self.plans = cast_to, fields_under(cast_to), []
        self.misses += 1
        if self.fields is None or (self.misses > FREE_MISSES and self.misses % 8):
            return
        try:
            self.plans.insert(0, Planner(self.fields).plan(data, built, (), False))
        except Unfit:
            return
        del self.plans[MAX_PLANS:]
