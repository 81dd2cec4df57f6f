"""How an SDK's chunk follows from the slots of a frame of one shape.

A plan is read off one chunk that the SDK built, and only if each value in that chunk is explained: it is a slot's, a
constant of the shape, or a field's default. So no rule of the SDK's is repeated here, and a plan holds no value of the
frame that it came from. It never changes once made, and what it makes shares nothing mutable with anything else.
"""

cimport cython
from cpython.dict cimport PyDict_Copy
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.set cimport PySet_New

from sse_fast._framing.lines cimport decode
from sse_fast._json.frame cimport EXACT, OPENED, Frame
from sse_fast._json.index cimport ROOT, Node
from sse_fast.compat._positions cimport HAS_TAGS, Position
from sse_fast.compat._shapes cimport INTEGER, Shape, fresh

from functools import lru_cache
from inspect import getattr_static
from types import GetSetDescriptorType, MemberDescriptorType

cdef extern from "structmember.h":
    ctypedef struct Slots "PyTypeObject":
        object (*tp_alloc)(Slots*, Py_ssize_t)
    ctypedef struct PyMemberDef:
        Py_ssize_t offset
    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member
    int PyObject_GenericSetDict(object owner, object attributes, void* context) except -1

cdef tuple STATE = ("__pydantic_extra__", "__pydantic_fields_set__", "__pydantic_private__")


cdef inline bint is_scalar(object value) noexcept:
    return value is None or type(value) is str or type(value) is int or type(value) is bool or type(value) is float


cdef inline bint is_same(object value, object other) except -1:
    """Unlike `==`, this tells 1 from 1.0 and True, and sees the order of a dict."""
    return value is other or (type(value) is type(other) and repr(value) == repr(other))


cdef inline void put(object model, Py_ssize_t offset, object value) noexcept:
    """Fills one of the empty `__slots__` of a new model."""
    Py_INCREF(value)
    pointer_at(<PyObject*>model, offset)[0] = <PyObject*>value


cdef tuple flattened(dict members):
    return tuple([each for pair in members.items() for each in pair])


@lru_cache(maxsize=1024)
def offsets_of(model):
    """Where a model has its `STATE`, or None. That spares each clone `__new__` and four lookups."""
    slots = [getattr_static(model, name, None) for name in STATE]
    own = next((vars(base)["__dict__"] for base in model.__mro__ if "__dict__" in vars(base)), None)
    if type(own) is not GetSetDescriptorType or any([type(slot) is not MemberDescriptorType for slot in slots]):
        return None
    if any([slot.__name__ != name or slot.__objclass__ not in model.__mro__ for name, slot in zip(STATE, slots)]):
        return None
    return tuple([(<PyMemberDescrObject*><PyObject*>slot).d_member.offset for slot in slots])


@lru_cache(maxsize=1024)
def fields_of(model):
    """Each field's name and default, by its name in a frame."""
    return {field.alias or name: (name, field.default) for name, field in model.model_fields.items()}


@cython.final
@cython.no_gc
cdef class Plan:
    cdef object make(self, list values):
        """A new value from those of a frame's slots, or None if they do not fit."""
        cdef Plan part
        cdef dict extras = None
        if self.kind == PASSED:
            made = values[self.slot]
            if type(made) is tuple:
                return list(<tuple>made)
            return fresh(<bytes>made) if type(made) is bytes else made
        if self.kind == AS_FLOAT:
            return float(values[self.slot])
        made = (<list>self.prototype)[:] if self.kind == LIST else PyDict_Copy(self.prototype)
        if self.extras is not None:
            extras = PyDict_Copy(self.extras)
        for part in self.parts:
            if (value := part.make(values)) is None:
                return None
            if part.is_extra:
                extras[part.key] = value
            elif self.kind == LIST:
                (<list>made)[<Py_ssize_t>part.key] = value
            else:
                (<dict>made)[part.key] = value
        if self.kind != MODEL:
            return made
        model = (<Slots*>self.model).tp_alloc(<Slots*>self.model, 0)
        PyObject_GenericSetDict(model, made, NULL)
        put(model, self.extras_at, extras)
        put(model, self.fields_set_at, PySet_New(self.fields_set))
        put(model, self.private_at, None)
        return model


@cython.final
cdef class Planner:
    """Each step gives None or False where the chunk is not a plain image of the frame."""

    cdef Frame frame
    cdef Shape* shape
    cdef list values
    cdef dict slots  # By node.

    cdef list children(self, int node):
        cdef list found = []
        node = self.frame.nodes[node].head
        while node:
            found.append(node)
            node = self.frame.nodes[node].link
        return found

    cdef dict members(self, int node):
        """None if a name comes twice."""
        cdef Node* member
        cdef dict found = {}
        for child in self.children(node):
            member = self.frame.nodes + <int>child
            if found.setdefault(decode(<const char*>self.frame.base + member.name, member.name_size), child) != child:
                return None
        return found

    cdef Position position_of(self, int member, Position parent):
        return parent.member(self.frame.base + self.frame.nodes[member].name, self.frame.nodes[member].name_size)

    cdef object constant(self, int node):
        cdef unsigned char kind = self.frame.nodes[node].kind
        return self.frame.pass_text(node) or "" if kind == c'"' else None if kind == c"n" else kind == c"t"

    cdef Plan plan(self, int node, Position position, object built):
        cdef Plan plan = Plan.__new__(Plan)
        cdef bint fits
        if self.frame.nodes[node].marks & EXACT:
            plan.kind, fits = FIXED, is_same(self.constant(node), built)
        elif not self.frame.nodes[node].marks & OPENED:
            plan.slot = self.slots[node]
            plan.kind = AS_FLOAT if self.shape.slots[plan.slot].sort == INTEGER and type(built) is float else PASSED
            fits = built is not None and is_same(plan.make(self.values), built)
        elif self.frame.is_array(node):
            fits = type(built) is list and self.plan_list(plan, self.children(node), position.element(), built)
        elif (members := self.members(node)) is None:
            fits = False
        elif type(built) is dict:
            fits = self.plan_mapping(plan, members, position, built)
        else:
            fits = type(built) in position.models and self.plan_model(plan, members, position, built)
        if not fits:
            return None
        if plan.prototype is not None:
            plan.entries = tuple(plan.prototype) if plan.kind == LIST else flattened(plan.prototype)
            plan.extra_entries = flattened(plan.extras or {})
        return plan

    cdef bint add_part(self, Plan plan, int node, Position position, object place, object key) except -1:
        """Puts a plan in the place of the frame's value, in the prototype or the extras."""
        cdef Plan part = self.plan(node, position, place[key])
        if part is not None and part.kind != FIXED:
            part.key, part.is_extra = key, place is plan.extras
            plan.parts.append(part)
            place[key] = part
        return part is not None

    cdef bint plan_list(self, Plan plan, list elements, Position position, list built) except -1:
        plan.kind, plan.prototype, plan.parts = LIST, list(built), []
        if len(built) != len(elements):
            return False
        return all([self.add_part(plan, node, position, plan.prototype, i) for i, node in enumerate(elements)])

    cdef bint plan_mapping(self, Plan plan, dict members, Position position, dict built) except -1:
        plan.kind, plan.prototype, plan.parts = MAPPING, dict(built), []
        if built.keys() != members.keys():
            return False
        for name, node in members.items():
            if not self.add_part(plan, node, self.position_of(node, position), plan.prototype, name):
                return False
        return True

    cdef bint plan_model(self, Plan plan, dict members, Position position, object built) except -1:
        cdef dict fields = fields_of(type(built))
        offsets = offsets_of(type(built))
        if offsets is None or built.__pydantic_private__ is not None or len(built.__dict__) != len(fields):
            return False
        plan.kind, plan.model, plan.parts = MODEL, type(built), []
        plan.extras_at, plan.fields_set_at, plan.private_at = offsets
        if type(built.__pydantic_fields_set__) is not set or type(built.__pydantic_extra__) is not dict:
            return False
        plan.prototype, plan.extras = dict(built.__dict__), dict(built.__pydantic_extra__)
        plan.fields_set = set(built.__pydantic_fields_set__)
        plan.copied_fields_set = PySet_New(plan.fields_set)
        explained = {*plan.extras}
        if explained != members.keys() - fields.keys():
            return False
        for name in plan.extras:
            node = members[name]
            if not self.add_part(plan, node, self.position_of(node, position), plan.extras, name):
                return False
        for name, (key, default) in fields.items():
            if key not in plan.prototype:
                return False
            if (node := members.get(name)) is not None:
                explained.add(key)
                if self.add_part(plan, node, self.position_of(node, position), plan.prototype, key):
                    continue
                if self.frame.nodes[<int>node].kind != c"n":
                    return False
            if plan.prototype[key] is not None and not (is_scalar(default) and is_same(default, plan.prototype[key])):
                return False
        return plan.fields_set <= explained


cdef Plan plan_for(Frame frame, Shape* shape, list values, Position root, object chunk):
    """The plan by which a frame became this chunk, or None."""
    cdef Planner planner = Planner.__new__(Planner)
    cdef Plan plan
    planner.frame, planner.shape, planner.values = frame, shape, values
    planner.slots = {shape.slots[slot].node: slot for slot in range(shape.slot_count)}
    if (plan := planner.plan(ROOT, root, chunk)) is None or plan.kind != MODEL:
        return None
    members = planner.members(ROOT)
    plan.member_count = len(members)
    plan.outline = frozenset([
        (name, frame.pass_text(node) if frame.nodes[<int>node].marks & EXACT else None)
        for name, node in members.items()
        if planner.position_of(node, root).traits & HAS_TAGS
    ])
    return plan
