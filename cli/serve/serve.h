/* Shared by the parts of `rpcsim serve`: command.c (options, and a cluster's life from start to
 * verdict), directory.c, child.c (COMMAND and signals), keeper.c, control.c (the socket for `rpcsim
 * ctl`), requests.c (what ctl asks for), status.c and outcome.c. */
#ifndef CLI_SERVE_SERVE_H
#define CLI_SERVE_SERVE_H

#include <uv.h>

#include "cli/cli.h"

#define DIRECTORY_VARIABLE "RPCSIM_DIR"
#define OUTCOME_FILE "outcome.json"
#define KEEPER_KILL_SIGNAL SIGUSR1

enum {
    WATCHED_SIGNALS = 5,
    TIMED_OUT_STATUS = 124,
    CANNOT_RUN_STATUS = 126, /* from here up, a status is not the command's own word */
    NOT_FOUND_STATUS = 127,
    SIGNAL_STATUS_BASE = 128
};

typedef struct serving {
    rpc_heap heap;
    const scenario *plan;
    run *run;
    rpc_loop *loop;
    uv_loop_t *uv;
    bool is_ready;

    const char *directory; /* absolute */
    int directory_fd;      /* locked while the cluster is up */

    char **command; /* or NULL */
    pid_t child;    /* COMMAND's keeper; 0 when there is none */
    int child_status;
    int64_t timeout_ns; /* 0: none */
    bool timed_out;
    bool is_known_good;
    int unfired_faults;
    rpc_timer kill_timer;
    int stop_signal;
    uv_signal_t signals[WATCHED_SIGNALS];
    uv_poll_t input;
    bool watches_input;

    uv_pipe_t control;
    bool has_control;
    LIST_HEAD(, control_request) requests;
    rpc_buffer stoppers; /* descriptors of those who wait to hear that it has stopped */
} serving;

/* directory.c */

/* Makes or takes the directory, a fresh one if `path` is NULL, and locks it. */
bool directory_take(serving *self, const char *path, rpc_problem *problem);
/* A name for the control socket that is short however deep the directory is. */
struct sockaddr_un directory_socket_address(int directory_fd);

/* child.c */

void watch_signals(serving *self);
void watch_input(serving *self);
bool child_start(serving *self, rpc_problem *problem);
/* Ends the serving: at once without a child, and otherwise once the signal has ended it. */
void begin_stopping(serving *self, int signal_number);
void stop_watching(serving *self);

/* keeper.c */

/* Call it after a fork, with all signals blocked. It runs COMMAND under `mask`, passes signals on
 * to it, and exits with its status once all that it started has ended. */
_Noreturn void become_keeper(const serving *self, pid_t parent, const sigset_t *mask);

/* control.c */

typedef struct control_request control_request;

bool control_open(serving *self, rpc_problem *problem);
/* Sends an exit status and text, and frees the request. */
void control_answer(control_request *request, rpc_exit_status status, const char *text);
/* The answer will be sent by control_answer_stoppers. */
void control_answer_at_exit(control_request *request);
void control_close(serving *self);
void control_answer_stoppers(serving *self, rpc_exit_status status, const char *text);

/* requests.c: leads, now or later, to an answer. */
void request_carry_out(serving *self, control_request *request, const char *verb,
                       const char *argument);

/* outcome.c */

/* Reads the value of --timeout, and returns the exit status. */
int take_timeout(const char *command, const char *text, int64_t *timeout_ns);
void outcome_start_clock(serving *self);
/* Notes how COMMAND and the faults went; call it before the run ends. */
void outcome_note(serving *self);
bool outcome_write(serving *self, const run_result *result, rpc_problem *problem);

/* status.c */

/* The caller owns the result. */
json_t *status_as_json(serving *self);
const char *status_as_text(serving *self, rpc_heap *heap);

#endif
