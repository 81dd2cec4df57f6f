"""The value behaviour of compiled events."""


cdef class Record:
    """Compares, hashes, pickles and prints by the fields that `__match_args__` names, in the constructor's order."""

    cdef tuple values(self):
        return tuple([getattr(self, name) for name in self.__match_args__])

    def __eq__(self, other):
        if type(other) is not type(self):
            return NotImplemented
        return self.values() == (<Record>other).values()

    def __hash__(self):
        return hash(self.values())

    def __reduce__(self):
        return type(self), self.values()

    def __repr__(self):
        fields = ", ".join([f"{name}={getattr(self, name)!r}" for name in self.__match_args__])
        return f"{type(self).__name__}({fields})"
