from sse_fast._framing.lines cimport Buffer, LineDecoder


cdef class ServerSentEvent:
    cdef readonly str event
    cdef readonly str data
    cdef readonly str id
    cdef readonly object retry
    cdef object loads


cdef class SSEDecoder(LineDecoder):
    cdef readonly str last_event_id
    cdef readonly object retry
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
