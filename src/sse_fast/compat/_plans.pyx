"""How an SDK's chunk follows from its parsed frame.

A plan pairs each part of the frame with the part of the model that it became. A scalar may change only where the SDK
passed it through untouched and `_fields` allows it. So no rule of the SDK's is repeated here, and what a plan makes
shares nothing mutable with anything else.
"""

cimport cython
from cpython.dict cimport PyDict_Copy
from cpython.object cimport PyObject
from cpython.set cimport PySet_New

from sse_fast._surrogates cimport has_surrogate

from functools import lru_cache
from inspect import getattr_static
from types import GetSetDescriptorType, MemberDescriptorType

cdef extern from "Python.h":
    ctypedef struct Slots "PyTypeObject":
        object (*tp_alloc)(Slots*, Py_ssize_t)
        int (*tp_descr_set)(object, object, object) except -1

cdef enum:
    MAX_NODES = 200

cdef tuple STATE = ("__pydantic_extra__", "__pydantic_fields_set__", "__pydantic_private__")


cdef inline bint is_scalar(object value) noexcept:
    return value is None or type(value) is str or type(value) is int or type(value) is bool or type(value) is float


cdef inline bint encodable(object value) except -1:
    """pydantic refuses a lone surrogate, which sends the SDK down another path."""
    return type(value) is not str or not has_surrogate(<str>value)


cdef inline int put(object descriptor, object model, object value) except -1:
    return (<Slots*>(<PyObject*>descriptor).ob_type).tp_descr_set(descriptor, model, value)


@lru_cache(maxsize=1024)
def setters_of(model):
    """The descriptors of a model's state, or None. They spare each clone `__new__` and four lookups."""
    slots = tuple([getattr_static(model, name, None) for name in STATE])
    own = next((vars(base)["__dict__"] for base in model.__mro__ if "__dict__" in vars(base)), None)
    if type(own) is GetSetDescriptorType and all([type(slot) is MemberDescriptorType for slot in slots]):
        return (own, *slots)
    return None


@cython.final
cdef class Node:
    cdef bint load(self, object data) except -1:
        """Takes the values of another frame's part, if it fits. The elements of an `EACH` are left to `make`."""
        cdef Node child
        if self.kind == CONSTANT:  # 0.0 equals -0.0.
            return data is self.value or (type(data) is type(self.value) and data == self.value and data != 0)
        if self.kind == SCALAR:
            if not (is_scalar(data) if self.value is None else type(data) is self.value) or not encodable(data):
                return False
            self.place[self.key] = data
            return True
        if self.kind == EACH:
            self.value = data
            return type(data) is list and len(<list>data) > 0
        if self.kind == SEQUENCE:
            if type(data) is not list or len(data) != len(self.children):
                return False
            for child in self.children:
                if not child.load(data[child.key]):
                    return False
            return True
        if type(data) is not dict or len(data) != len(self.children):
            return False
        for child, (key, member) in zip(self.children, (<dict>data).items()):
            if key != child.key or not child.load(member):
                return False
        return True

    cdef object make(self):
        """A new container with the values loaded last, or None if they do not fit."""
        cdef Node child
        cdef dict extras = None
        if self.kind == EACH:
            child = self.children[0]
            made = []
            for element in <list>self.value:
                if not child.load(element) or (child.kind >= EACH and (part := child.make()) is None):
                    return None
                made.append(part if child.kind >= EACH else self.prototype[0])
            return made
        made = list(self.prototype) if self.kind == SEQUENCE else PyDict_Copy(self.prototype)
        if self.extras is not None:
            extras = PyDict_Copy(self.extras)
        for child in self.nested:
            if (part := child.make()) is None:
                return None
            if child.place is self.extras:
                extras[child.key] = part
            else:
                made[child.key] = part
        if self.kind != MODEL:
            return made
        model = (<Slots*>self.value).tp_alloc(<Slots*>self.value, 0)
        put(self.setters[0], model, made)
        put(self.setters[1], model, extras)
        put(self.setters[2], model, PySet_New(self.fields_set))
        put(self.setters[3], model, None)
        return model


@cython.final
cdef class Planner:
    """Each step gives None or False where the model is not a plain image of the frame."""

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
        cdef bint fits
        self.room -= 1
        if self.room < 0:
            return None
        if is_scalar(data):
            node.kind, node.value = CONSTANT, data
            if not frozen and type(built) is type(data) and built == data and self.may_vary(data, names):
                node.kind, node.value = SCALAR, type(data)
            return node if is_scalar(built) else None
        node.children, node.nested = [], []
        if type(data) is list:
            fits = type(built) is list and len(built) == len(data) and self.plan_list(node, data, built, names, frozen)
        elif type(built) is dict:
            fits = list(built) == list(data) and self.plan_mapping(node, data, built, names, frozen)
        else:
            fits = type(built) in self.models and self.plan_model(node, data, built, frozen)
        return node if fits else None

    cdef bint may_vary(self, object data, tuple names) except -1:
        if data is None or type(data) is bool or not encodable(data):
            return False
        for name in names:
            if self.free.get(name, type(data)) is not type(data):
                return False
        return True

    cdef bint adopt(self, Node node, Node child, object place, object key) except -1:
        if child is None:
            return False
        child.place, child.key = place, key
        node.children.append(child)
        if child.kind >= EACH:
            node.nested.append(child)
            place[key] = None
        return True

    cdef bint plan_list(self, Node node, list data, list built, tuple names, bint frozen) except -1:
        node.kind = SEQUENCE
        if data and not frozen and (len(data) > 1 or is_scalar(data[0])):
            node.kind, node.value, node.prototype = EACH, data, built[:1]
            if self.adopt(node, self.plan(data[0], built[0], names, frozen), node.prototype, 0):
                if node.make() is not None:
                    return True
            node.kind, node.children, node.nested = SEQUENCE, [], []
        node.prototype = list(built)
        for i in range(len(data)):
            if not self.adopt(node, self.plan(data[i], built[i], names, frozen), node.prototype, i):
                return False
        return True

    cdef bint plan_mapping(self, Node node, dict data, dict built, tuple names, bint frozen) except -1:
        node.kind, node.prototype = MAPPING, dict(built)
        for key, member in data.items():
            child = self.plan(member, built[key], (*names, key), frozen or key in self.opaque)
            if not self.adopt(node, child, node.prototype, key):
                return False
        return True

    cdef bint plan_model(self, Node node, dict data, object built, bint frozen) except -1:
        cdef Node child
        cdef dict place
        cdef Py_ssize_t extras_left = 0
        node.kind, node.value, node.setters = MODEL, type(built), setters_of(type(built))
        if node.setters is None or built.__pydantic_private__ is not None:
            return False
        node.prototype, node.fields_set = dict(built.__dict__), set(built.__pydantic_fields_set__)
        if (extras := built.__pydantic_extra__) is not None:
            node.extras = dict(extras)
            extras_left = len(node.extras)
        if extras_left and type(built) in self.typed_extras:
            return False
        for key, member in data.items():
            place = node.extras if extras_left and key in node.extras else node.prototype
            if key in self.aliases or key not in place:
                return False
            child = self.plan(member, place[key], (key,), frozen or key in self.opaque)
            if not self.adopt(node, child, place, key):
                return False
            if place is node.extras:
                extras_left -= 1
                # No model gives this name a type, so any scalar passes through.
                passed = child.kind == SCALAR or (member is None and place[key] is None)
                if passed and not frozen and key not in self.declared:
                    child.kind, child.value = SCALAR, None
        for default in (<dict>node.prototype).values():
            if not is_scalar(default):
                return False
        return extras_left == 0


cdef Node plan(object data, object built, object fields):
    """The plan by which `data` became the model `built`, or None. It keeps `data`, which nothing else may hold."""
    cdef Node node = Planner(fields).plan(data, built, (), False)
    return node if node is not None and node.kind == MODEL else None
