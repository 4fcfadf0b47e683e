#include "nodes/hdfs/namenode/edit_log.h"

#include "nodes/hdfs/namenode/log_roller.h"
#include "nodes/invariant.h"
#include "rpc/message.h"

#define REPLAY_NS_PER_EDIT (10 * RPC_US)
#define LEAST_TAIL_PERIOD_NS (10 * RPC_MS)
#define STARTUP_RETRY_NS RPC_SECOND

struct edit_log {
    node *self;
    const edit_log_ops *ops;
    void *context;
    rpc_client *client;
    rpc_proxy *journal;
    enum {
        TAILING,
        CATCHING_UP,
        WRITING
    } mode;
    rpc_callback *done;
    rpc_timer timer; /* the next read, or the deadline of the call under way */
    rpc_work replay;
    uint64_t epoch;
    uint64_t txid;
    uint64_t tailed_txid; /* as it stood before the last pause */
    int64_t tail_pause_ns;
    log_roller roller;
    /* The last edit that is more than a marker: of all, and of those sent. */
    uint64_t write_txid, sent_write_txid;

    edit_list unsent;
    bool is_sending;
    /* Calls whose answers wait for the batch under way, and for the next. */
    rpc_buffer sent_calls, unsent_calls;

    uint64_t checkpoint_txid;
    int64_t checkpoint_ns;
};

static void read_edits(void *context);
static void send_batch(edit_log *log);

static rpc_host *host_of(const edit_log *log)
{
    return &log->self->host;
}

static void abort_process(edit_log *log, const char *why)
{
    rpc_mark(host_of(log), MARK_JOURNAL_ABORT);
    node_note(log->self, "aborted: %s", why);
    node_exit(log->self);
}

static void abort_for(edit_log *log, const rpc_exception *error)
{
    abort_process(log, error->remote ? error->message : "it cannot reach the journal");
}

static void on_deadline(void *context)
{
    edit_log *log = context;
    rpc_proxy_cancel(log->journal);
    if (log->mode == TAILING)
        read_edits(log);
    else
        abort_process(log, "the journal did not answer in time");
}

static void call_journal(edit_log *log, const char *method, const void *request, conf_key timeout,
                         rpc_done *done)
{
    rpc_timer_start(host_of(log), &log->timer, node_conf(log->self, timeout), on_deadline, log);
    rpc_call(log->journal, method, request, done, log);
}

static void report_done(edit_log *log)
{
    rpc_callback *done = log->done;
    log->done = NULL;
    if (done)
        done(log->context);
}

/* Fills `image`, in scratch memory, if a checkpoint is due. */
static bool make_checkpoint(edit_log *log, Journal__Image *image)
{
    rpc_host *host = host_of(log);
    uint64_t edits = log->txid - log->checkpoint_txid;
    bool is_time =
        rpc_now_ns(host) - log->checkpoint_ns >= node_conf(log->self, CONF_DFS_CHECKPOINT_PERIOD);
    if (!edits || (!is_time && edits < (uint64_t)node_conf(log->self, CONF_DFS_CHECKPOINT_EDITS)))
        return false;
    rpc_buffer tree = {0};
    log->ops->save_image(log->context, &tree);
    node_tell(log->self, (node_event){.kind = EVENT_IMAGE_SAVED, .number = (int64_t)log->txid});
    image->txid = log->checkpoint_txid = log->txid;
    image->tree = (ProtobufCBinaryData){tree.size, tree.bytes};
    log->checkpoint_ns = rpc_now_ns(host);
    return true;
}

static void on_batch_sent(void *context, const void *response, const rpc_exception *error)
{
    edit_log *log = context;
    rpc_timer_stop(host_of(log), &log->timer);
    if (error) {
        abort_for(log, error);
        return;
    }
    log->checkpoint_txid = ((const Journal__JournalResponse *)response)->image_txid;
    node_observer *observer = log->self->cluster->observer;
    rpc_incoming **calls = (void *)log->sent_calls.bytes;
    if (log->sent_calls.size)
        observer->writes_committed(observer, log->sent_write_txid);
    for (size_t i = 0; i < log->sent_calls.size / sizeof *calls; i++)
        rpc_incoming_release(calls[i]);
    log->sent_calls.size = 0;
    log->is_sending = false;
    if (edit_list_count(&log->unsent))
        send_batch(log);
    else
        report_done(log);
}

static void send_batch(edit_log *log)
{
    Journal__JournalRequest request = JOURNAL__JOURNAL_REQUEST__INIT;
    request.epoch = log->epoch;
    request.n_edits = edit_list_count(&log->unsent);
    request.edits = edit_list_view(&log->unsent, 0, request.n_edits, rpc_scratch(host_of(log)));
    request.first_txid = log->txid - request.n_edits + 1;
    Journal__Image image = JOURNAL__IMAGE__INIT;
    if (!group_is_ha(log->self->group) && make_checkpoint(log, &image))
        request.image = &image;
    call_journal(log, "journal", &request, CONF_DFS_JOURNAL_WRITE_TIMEOUT, on_batch_sent);
    log->unsent.bytes.size = log->unsent.ends.size = 0;
    log->is_sending = true;
    log->sent_write_txid = log->write_txid;
    rpc_buffer emptied = log->sent_calls;
    log->sent_calls = log->unsent_calls;
    log->unsent_calls = emptied;
}

void edit_log_append(edit_log *log, const Journal__Edit *edit)
{
    rpc_message_append(&log->unsent.bytes, &host_of(log)->heap, edit);
    edit_list_close_edit(&log->unsent, &host_of(log)->heap);
    log->txid++;
    if (edit->method)
        log->write_txid = log->txid;
    if (!log->is_sending)
        send_batch(log);
}

void edit_log_sync(edit_log *log, rpc_incoming *call)
{
    if (!log->is_sending)
        return;
    rpc_incoming_hold(call);
    rpc_buffer_append(edit_list_count(&log->unsent) ? &log->unsent_calls : &log->sent_calls,
                      &host_of(log)->heap, &call, sizeof call);
}

/* As Hadoop does at each end of a log segment, so a deposed writer finds out here. */
static void append_marker(edit_log *log)
{
    Journal__Edit marker = JOURNAL__EDIT__INIT;
    marker.has_time_ms = true;
    marker.time_ms = rpc_wall_ms(host_of(log));
    edit_log_append(log, &marker);
}

uint64_t edit_log_roll(edit_log *log)
{
    append_marker(log);
    append_marker(log);
    return log->txid;
}

static bool apply(edit_log *log, const Journal__GetEditsResponse *response)
{
    const Journal__Image *image = response->image;
    if (image) {
        if (!log->ops->load_image(log->context, (rpc_bytes){image->tree.data, image->tree.len}))
            return false;
        log->txid = log->checkpoint_txid = image->txid;
        node_tell(log->self,
                  (node_event){.kind = EVENT_IMAGE_LOADED, .number = (int64_t)log->txid});
    }
    for (size_t i = 0; i < response->n_edits; i++, log->txid++) {
        const Journal__Edit *edit =
            rpc_message_decode(rpc_scratch(host_of(log)), &journal__edit__descriptor,
                               (rpc_bytes){response->edits[i].data, response->edits[i].len});
        if (!edit || (edit->method && !log->ops->replay(log->context, edit)))
            return false;
    }
    return true;
}

/* A group that lists observers is set up for them, unless its settings say otherwise. Without
 * in-progress tailing there is news only when the log has been rolled. */
static int64_t tail_period_ns(const node *self)
{
    const conf *settings = node_settings(self);
    bool has_observers = self->group->observers != NULL;
    int64_t period_ns = has_observers && !conf_is_stated(settings, CONF_DFS_TAIL_PERIOD)
                            ? 0
                            : conf_get(settings, CONF_DFS_TAIL_PERIOD);
    if (self->observer && !conf_get_or(settings, CONF_DFS_TAIL_IN_PROGRESS, has_observers))
        return RPC_MAX(period_ns, conf_get(settings, CONF_DFS_LOG_ROLL_PERIOD));
    return period_ns;
}

/* The pause doubles for as long as nothing new is found, if the settings allow. */
static int64_t next_tail_pause_ns(edit_log *log)
{
    int64_t period_ns = tail_period_ns(log->self);
    int64_t most_ns = node_conf(log->self, CONF_DFS_TAIL_BACKOFF_MAX);
    bool backs_off = most_ns > 0 && most_ns >= period_ns && log->txid == log->tailed_txid;
    log->tailed_txid = log->txid;
    log->tail_pause_ns =
        backs_off ? RPC_MIN(2 * RPC_MAX(log->tail_pause_ns, RPC_MAX(period_ns, RPC_MS)), most_ns)
                  : period_ns;
    return RPC_MAX(log->tail_pause_ns, LEAST_TAIL_PERIOD_NS);
}

/* A roll that gets no answer holds the tailing up. */
static void roll_and_read(void *context)
{
    edit_log *log = context;
    if (!log_roller_run(&log->roller, log->txid, read_edits, log))
        read_edits(log);
}

static void on_caught_up(void *context)
{
    edit_log *log = context;
    log->ops->advanced(log->context);
    if (log->mode == CATCHING_UP) {
        log->mode = WRITING;
        append_marker(log);
        return;
    }
    Journal__Image image = JOURNAL__IMAGE__INIT;
    if (make_checkpoint(log, &image))
        rpc_call(log->journal, "checkpoint", &image, rpc_ignore_reply, NULL);
    rpc_timer_start(host_of(log), &log->timer, next_tail_pause_ns(log), roll_and_read, log);
    report_done(log);
}

static void on_edits(void *context, const void *message, const rpc_exception *error)
{
    edit_log *log = context;
    rpc_host *host = host_of(log);
    const Journal__GetEditsResponse *response = message;
    if (error && log->mode == TAILING) {
        int64_t period_ns = log->done ? 0 : tail_period_ns(log->self);
        rpc_timer_start(host, &log->timer, RPC_MAX(period_ns, STARTUP_RETRY_NS), read_edits, log);
    } else if (error) {
        abort_for(log, error);
    } else if (!apply(log, response)) {
        abort_process(log, "it cannot replay the journal");
    } else {
        int64_t replay_ns = log->self->cluster->uses_default_service_times
                                ? (int64_t)response->n_edits * REPLAY_NS_PER_EDIT
                                : 0;
        log->replay = (rpc_work){host, &log->timer, replay_ns,
                                 log->txid < response->last_txid ? read_edits : on_caught_up, log};
        rpc_work_start(&log->replay);
    }
}

static void read_edits(void *context)
{
    edit_log *log = context;
    Journal__GetEditsRequest request = JOURNAL__GET_EDITS_REQUEST__INIT;
    request.first_txid = log->txid + 1;
    call_journal(log, "getEdits", &request, CONF_DFS_JOURNAL_READ_TIMEOUT, on_edits);
}

void edit_log_tail(edit_log *log, rpc_callback *done)
{
    log_roller_stop(&log->roller);
    log->mode = TAILING;
    log->done = done;
    read_edits(log);
}

static void on_new_epoch(void *context, const void *response, const rpc_exception *error)
{
    edit_log *log = context;
    if (error) {
        abort_for(log, error);
        return;
    }
    log->epoch = ((const Journal__NewEpochResponse *)response)->epoch;
    read_edits(log);
}

void edit_log_begin_writing(edit_log *log, rpc_callback *done)
{
    Journal__Empty request = JOURNAL__EMPTY__INIT;
    rpc_proxy_cancel(log->journal);
    log_roller_stop(&log->roller);
    log->mode = CATCHING_UP;
    log->done = done;
    call_journal(log, "newEpoch", &request, CONF_DFS_JOURNAL_EPOCH_TIMEOUT, on_new_epoch);
}

void edit_log_end_writing(edit_log *log, rpc_callback *done)
{
    log->done = done;
    append_marker(log);
}

uint64_t edit_log_txid(const edit_log *log)
{
    return log->txid;
}

uint64_t edit_log_checkpoint_txid(const edit_log *log)
{
    return log->checkpoint_txid;
}

edit_log *edit_log_create(node *self, const edit_log_ops *ops, void *context)
{
    const node *disk = node_helper(self, &disk_role);
    rpc_proxy_options options = node_proxy_options(self, &journal_protocol);
    options.connection.max_response_bytes = 0;
    /* Each call has a deadline of its own; this only lets go of a connection that is dead. */
    options.connection.rpc_timeout_ns = RPC_MAX(node_conf(self, CONF_DFS_JOURNAL_EPOCH_TIMEOUT),
                                                node_conf(self, CONF_DFS_JOURNAL_WRITE_TIMEOUT));
    rpc_client *client = rpc_client_create(&self->host);
    edit_log *log = RPC_NEW(&self->host.heap, edit_log);
    *log = (edit_log){
        .self = self,
        .ops = ops,
        .context = context,
        .client = client,
        .journal = node_proxy_to(client, options, disk ? disk : node_find(self, &journal_role), 0),
        .mode = node_starts_active(self) ? WRITING : TAILING,
        .epoch = JOURNAL_FIRST_EPOCH,
        .checkpoint_ns = rpc_now_ns(&self->host),
    };
    log_roller_start(&log->roller, self, client);
    return log;
}

void edit_log_destroy(edit_log *log)
{
    rpc_timer_stop(host_of(log), &log->timer);
    log_roller_stop(&log->roller);
    rpc_proxy_destroy(log->journal);
    rpc_client_destroy(log->client);
    edit_list_free(&log->unsent);
    rpc_buffer_free(&log->sent_calls);
    rpc_buffer_free(&log->unsent_calls);
    rpc_free(log);
}
