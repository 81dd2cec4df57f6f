"""Makes a chunk out of one that the caller has dropped, as `zip` does with its tuples.

Freeing a chunk's dozen objects and making as many new ones costs more than looking them over. An object is used again
only if nothing else refers to it, not even weakly, and if it is all that the plan would make, down to the order of its
members. Nothing is assumed about where it came from or what was done to it. Any other is replaced by a new one.
"""

from cpython.dict cimport PyDict_Next
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.string cimport memcmp

from sse_fast.compat._plans cimport LIST, MAPPING, MODEL, Plan, pointer_at

cdef extern from "Python.h":
    """
    #ifdef Py_GIL_DISABLED  /* There, a count that another thread is changing cannot be read. */
    #define has_references(object, count) 0
    #else
    #define has_references(object, count) (Py_REFCNT(object) == (count))
    #endif
    """
    bint has_references(PyObject* object, Py_ssize_t count)
    ctypedef struct Layout "PyTypeObject":
        Py_ssize_t tp_weaklistoffset
    ctypedef struct setentry:
        pass
    ctypedef struct PySetObject:
        Py_ssize_t mask
        setentry* table
    object PyObject_GenericGetDict(PyObject* owner, void* context)


cdef inline bint is_unshared(PyObject* value, object kind) noexcept:
    """Whether it has exactly this type, and only its holder can reach it."""
    if value == NULL or <PyObject*>value.ob_type != <PyObject*>kind or not has_references(value, 1):
        return False
    cdef Py_ssize_t weak_references = (<Layout*>value.ob_type).tp_weaklistoffset
    return weak_references == 0 or pointer_at(value, weak_references)[0] == NULL


cdef inline bint has_same_table(PySetObject* one, PySetObject* other) noexcept:
    return one.mask == other.mask and memcmp(one.table, other.table, (one.mask + 1) * sizeof(setentry)) == 0


cdef object renewed(Plan plan, PyObject* old, list values):
    """What `plan.make(values)` gives. It may be `old`, which is borrowed from its holder."""
    cdef bint is_renewed = False
    if plan.kind == MODEL:
        is_renewed = is_unshared(old, plan.model) and renew_model(plan, old, values)
    elif plan.kind == LIST:
        is_renewed = is_unshared(old, list) and renew_list(<list>old, plan.entries, values)
    elif plan.kind == MAPPING:
        is_renewed = is_unshared(old, dict) and renew_dict(<dict>old, plan.entries, values)
    return <object>old if is_renewed else plan.make(values)


cdef inline bint renew_model(Plan plan, PyObject* model, list values) except -1:
    cdef PyObject* extras = pointer_at(model, plan.extras_at)[0]
    cdef PyObject* fields_set = pointer_at(model, plan.fields_set_at)[0]
    if pointer_at(model, plan.private_at)[0] != <PyObject*>None:
        return False
    if not is_unshared(extras, dict) or not is_unshared(fields_set, set):
        return False
    if not has_same_table(<PySetObject*>fields_set, <PySetObject*>plan.copied_fields_set):
        return False
    fields = PyObject_GenericGetDict(model, NULL)
    if type(fields) is not dict or not has_references(<PyObject*>fields, 2):  # The second is this function's.
        return False
    return renew_dict(<dict>fields, plan.entries, values) and renew_dict(<dict>extras, plan.extra_entries, values)


cdef inline bint renew_list(list old, tuple entries, list values) except -1:
    cdef PyObject* value
    cdef PyObject* entry
    cdef Py_ssize_t at
    if len(old) != len(entries):
        return False
    for at in range(len(entries)):
        value, entry = PyList_GET_ITEM(old, at), PyTuple_GET_ITEM(entries, at)
        if value == entry:
            continue
        if type(<object>entry) is not Plan or (new := renewed(<Plan>entry, value, values)) is None:
            return False
        old[at] = new
    return True


cdef inline bint renew_dict(dict old, tuple entries, list values) except -1:
    cdef PyObject* key
    cdef PyObject* value
    cdef PyObject* entry
    cdef Py_ssize_t at, position = 0
    if 2 * len(old) != len(entries):
        return False
    for at in range(0, len(entries), 2):
        if not PyDict_Next(old, &position, &key, &value) or key != PyTuple_GET_ITEM(entries, at):
            return False
        entry = PyTuple_GET_ITEM(entries, at + 1)
        if value == entry:
            continue
        if type(<object>entry) is not Plan or (new := renewed(<Plan>entry, value, values)) is None:
            return False
        if <PyObject*>new != value:
            old[<object>key] = new
    return True
