/* The control socket. A request is a verb, a newline and an argument, up to the end of the stream.
 * The answer is an exit status as one digit, and then text. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/serve/serve.h"

enum {
    BACKLOG = 64,
    MAX_REQUEST_BYTES = 1 << 20,
    READ_BYTES = 4096
};

struct control_request {
    uv_pipe_t pipe;
    uv_write_t write;
    serving *serving;
    rpc_buffer text;
    LIST_ENTRY(control_request) link;
};

static void on_closed(uv_handle_t *handle)
{
    control_request *request = handle->data;
    rpc_buffer_free(&request->text);
    rpc_free(request);
}

static void drop(control_request *request)
{
    if (uv_is_closing((uv_handle_t *)&request->pipe))
        return;
    LIST_REMOVE(request, link);
    uv_close((uv_handle_t *)&request->pipe, on_closed);
}

static void on_written(uv_write_t *write, int error)
{
    (void)error;
    drop(write->handle->data);
}

void control_answer(control_request *request, rpc_exit_status status, const char *text)
{
    rpc_buffer answer = {0};
    rpc_buffer_append(&answer, &request->serving->heap, &(char){(char)('0' + status)}, 1);
    rpc_buffer_append(&answer, &request->serving->heap, text, strlen(text));
    rpc_buffer_free(&request->text);
    request->text = answer;
    uv_buf_t bytes = uv_buf_init((char *)answer.bytes, (unsigned)answer.size);
    if (uv_write(&request->write, (uv_stream_t *)&request->pipe, &bytes, 1, on_written))
        drop(request);
}

static int descriptor_of(const control_request *request)
{
    uv_os_fd_t descriptor = -1;
    uv_fileno((const uv_handle_t *)&request->pipe, &descriptor);
    return descriptor;
}

/* The loop is gone by then, so it keeps a plain descriptor. */
void control_answer_at_exit(control_request *request)
{
    int descriptor = fcntl(descriptor_of(request), F_DUPFD_CLOEXEC, 0);
    rpc_buffer_append(&request->serving->stoppers, &request->serving->heap, &descriptor,
                      sizeof descriptor);
    drop(request);
}

void control_answer_stoppers(serving *self, rpc_exit_status status, const char *text)
{
    const int *descriptors = (const void *)self->stoppers.bytes;
    for (size_t i = 0; i < self->stoppers.size / sizeof *descriptors; i++) {
        fcntl(descriptors[i], F_SETFL, 0);
        dprintf(descriptors[i], "%d%s", status, text);
        close(descriptors[i]);
    }
}

static void carry_out(void *context)
{
    control_request *request = context;
    char *argument = (char *)request->text.bytes;
    const char *verb = strsep(&argument, "\n");
    request_carry_out(request->serving, request, verb, argument ? argument : "");
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    control_request *request = handle->data;
    *buffer = uv_buf_init(
        (char *)rpc_buffer_extend(&request->text, &request->serving->heap, READ_BYTES), READ_BYTES);
    request->text.size -= READ_BYTES;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    control_request *request = stream->data;
    request->text.size += (size_t)RPC_MAX(size, 0);
    if (size == UV_EOF) {
        rpc_buffer_append(&request->text, &request->serving->heap, "", 1);
        rpc_loop_at(request->serving->loop, 0, carry_out, request);
    } else if (size < 0 || request->text.size > MAX_REQUEST_BYTES) {
        drop(request);
    }
}

/* The socket's mode keeps out all but its owner and root; this keeps out root too. */
static bool is_from_owner(const control_request *request)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(descriptor_of(request), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

static void on_connection(uv_stream_t *listener, int error)
{
    serving *self = listener->data;
    if (error)
        return;
    control_request *request = RPC_NEW(&self->heap, control_request);
    request->serving = self;
    uv_pipe_init(self->uv, &request->pipe, false);
    request->pipe.data = request;
    LIST_INSERT_HEAD(&self->requests, request, link);
    if (uv_accept(listener, (uv_stream_t *)&request->pipe))
        drop(request);
    else if (!is_from_owner(request))
        control_answer(request, RPC_EXIT_INPUT,
                       "only the user who started this cluster can control it\n");
    else
        uv_read_start((uv_stream_t *)&request->pipe, lend_buffer, on_read);
}

bool control_open(serving *self, rpc_problem *problem)
{
    struct sockaddr_un address = directory_socket_address(self->directory_fd);
    /* The directory is locked, so a socket there is a dead cluster's. */
    struct stat old;
    if (lstat(address.sun_path, &old) == 0 && S_ISSOCK(old.st_mode))
        unlink(address.sun_path);
    uv_pipe_init(self->uv, &self->control, false);
    self->control.data = self;
    self->has_control = true;
    mode_t usual_mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    int error = uv_pipe_bind(&self->control, address.sun_path);
    umask(usual_mask);
    if (!error)
        error = uv_listen((uv_stream_t *)&self->control, BACKLOG, on_connection);
    return !error || rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot open the control socket: %s",
                              self->directory, uv_strerror(error));
}

/* libuv removes the socket's file. */
void control_close(serving *self)
{
    if (self->has_control)
        uv_close((uv_handle_t *)&self->control, NULL);
    while (!LIST_EMPTY(&self->requests))
        drop(LIST_FIRST(&self->requests));
}
