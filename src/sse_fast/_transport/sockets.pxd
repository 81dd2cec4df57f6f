cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <poll.h>
    #include <sys/socket.h>
    #define receive_now(descriptor, buffer, size) recv(descriptor, buffer, size, MSG_DONTWAIT)
    #define send_now(descriptor, data, size) send(descriptor, data, size, MSG_DONTWAIT)
    #define await_input(descriptor, milliseconds) poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, milliseconds)
    #else  /* Nothing that would call them is made. */
    #define receive_now(descriptor, buffer, size) 0
    #define send_now(descriptor, data, size) 0
    #define await_input(descriptor, milliseconds) 0
    #endif
    """
    Py_ssize_t receive_now(int descriptor, char* buffer, size_t size)
    Py_ssize_t send_now(int descriptor, const char* data, size_t size)
    int await_input(int descriptor, int milliseconds)
