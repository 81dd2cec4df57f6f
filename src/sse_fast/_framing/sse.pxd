from sse_fast._framing.lines cimport Buffer, LineDecoder


cdef class ServerSentEvent:
    cdef readonly str event
    """The event's name, which is `message` if the server gave none."""
    cdef readonly str data
    """The event's text. Several `data` lines are joined by line feeds."""
    cdef readonly str id
    """The last id that the stream has set, in this event or an earlier one."""
    cdef readonly object retry
    """The milliseconds to wait before reconnecting, if this event set them, or else None."""
    cdef object loads


cdef class SSEDecoder(LineDecoder):
    cdef readonly str last_event_id
    """The id to send as `Last-Event-ID`. An event that was cut off does not move it."""
    cdef readonly object retry
    """The milliseconds that the server last asked for between connections, or None."""
    cdef object loads

    # The event in progress. None means that the field has not come.
    cdef str name
    cdef str next_id
    cdef object next_retry
    cdef str first_data  # Most events have one data line, which is decoded in place.
    cdef Buffer joined  # All the data lines, once there is a second.
    cdef Py_ssize_t name_size
    cdef Py_ssize_t id_size

    cdef int add_data(self, const char* value, Py_ssize_t size) except -1
    cdef object read_retry(self, str value)
    cdef str take_data(self)
    cdef ServerSentEvent event(self, str data, str id)
    cdef int dispatch(self, str data) except -1
