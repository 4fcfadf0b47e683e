/* A caller is one thread of a client, working through one workload line, one op at a time. */
#ifndef NODES_CLIENT_CALLER_H
#define NODES_CLIENT_CALLER_H

#include "nodes/hadoop.h"

/* A kind of state that ops keep for each client, such as a proxy. */
typedef struct client_state {
    void *(*create)(caller *first);
    void (*destroy)(void *state);
} client_state;

/* One client's identity and states, made when first needed. A node's callers share one. */
typedef struct client_session {
    rpc_client *client;
    rpc_buffer states;
} client_session;

/* What a caller has done to its own paths. It is durable, so a restart carries on from there. */
typedef struct caller_progress {
    uint64_t directories, files, writes, deletions;
    bool renamed;
} caller_progress;

/* What chance decides for a line with a `rate` or a `mix`. One client's callers share it. */
typedef struct line_draws {
    rpc_random arrivals, mix;
    int64_t arrival_ns; /* the first that no caller has taken */
} line_draws;

struct caller {
    node *self;
    const workload_line *line;
    line_draws *draws;         /* NULL if the line needs none */
    const workload_step *step; /* NULL between rounds */
    client_session *session;
    client_session fresh_session;
    caller_progress *progress;
    char *home; /* the directory of its own paths */
    rpc_op *op;
    rpc_timer timer; /* the op's while one is under way */
    int64_t due_ns;  /* of the next round */
    int64_t round_began_ns;

    /* What an op of many steps holds, or NULL. It is released when the op or the process ends. */
    void *task;
    rpc_callback *release_task;

    /* For submitApplication. */
    int32_t application_id;
    int64_t cluster_timestamp;
    int64_t polling_since_ns;
};

/* Both belong to the client, which ends with its process or, if it is `fresh`, with its round. */
rpc_client *caller_client(caller *self);
void *caller_state(caller *self, const client_state *kind);
/* The `destroy` of a state that is just an rpc_proxy. */
void caller_destroy_proxy(void *proxy);
/* Pauses the op under way until its next call. */
void caller_sleep(caller *self, int64_t sleep_ns, rpc_callback *next, void *context);
/* Ends the op under way; `error` is NULL on success. */
void caller_finish(caller *self, const rpc_exception *error);
/* An rpc_done for an op that is one call, whatever its response. */
rpc_done caller_on_reply;

/* For an op that fell due and never got its turn. A crash fails it. */
void client_report_missed(node *self, const char *user, const char *op, int64_t due_ns,
                          bool is_crashing);

/* How many rounds one of a client's `threads` makes: with a `rate`, a generous guess, and back to
 * back, UINT64_MAX. */
uint64_t workload_rounds(const workload_line *line, uint32_t threads);

/* hdfs_ops.c: lists the own paths that a caller of `line` needs under `home`. */
void hdfs_ops_list_paths(const node *self, const workload_line *line, const char *home,
                         node_path_visitor *visit, void *context);

#endif
