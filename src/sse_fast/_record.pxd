"""The value behaviour of compiled events: by the fields that `__match_args__` names, in the constructor's order.

These are functions and not a base class because Cython keeps a freelist only for a class without one.
"""


cdef inline tuple values(object record):
    return tuple([getattr(record, name) for name in record.__match_args__])


cdef inline object equal(object record, object other):
    return values(record) == values(other) if type(other) is type(record) else NotImplemented


cdef inline str show(object record):
    fields = ", ".join([f"{name}={getattr(record, name)!r}" for name in record.__match_args__])
    return f"{type(record).__name__}({fields})"
