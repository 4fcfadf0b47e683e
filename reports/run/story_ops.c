/* What became of a run's ops. This reads op_stats and the ops that met trouble, and never every op,
 * because it follows each run. */
#include <stdlib.h>
#include <string.h>

#include "reports/document/chart.h"
#include "reports/run/story.h"

#define SECOND_US INT64_C(1000000)
#define PARTS "wait_us, connect_us, backoff_us, queue_us, service_us, network_us"

typedef struct error_key {
    const char *op, *error; /* from story_word */
    intptr_t is_retry;
} error_key;

typedef struct error_count {
    rpc_map_entry entry;
    error_key key;
    int64_t count;
} error_count;

static const char *error_in(story *run, sqlite3_stmt *row, int column)
{
    return text_short_class(story_word(run, row, column));
}

/* An op's calls interleave only a little, so the search back is short. */
static void link_to_earlier(story_attempt *attempts, size_t last)
{
    const size_t reach = 16;
    story_attempt *next = &attempts[last];
    for (size_t i = last; i-- > 0 && last - i <= reach;) {
        if (attempts[i].call != next->call)
            continue;
        /* The legs of a hedged call overlap, and have one retry count. */
        if (attempts[i].retry_count == next->retry_count && attempts[i].end_us > next->start_us)
            return;
        next->is_repeat = true;
        attempts[i].was_retried |= attempts[i].outcome == STORE_FAILED;
    }
}

bool story_load_op(story *run, int64_t op_id, story_op *op)
{
    *op = (story_op){.attempts = op->attempts};
    op->attempts.size = 0;
    sqlite3_stmt *row =
        story_query(run, "SELECT op, client, client_group, error, start_us, end_us, outcome, " PARTS
                         " FROM file.ops WHERE run_id = ?1 AND op_id = ?2");
    sqlite3_bind_int64(row, 2, op_id);
    while (store_step(run->results, row)) {
        op->op = story_word(run, row, 0);
        op->client = story_word(run, row, 1);
        op->client_group = story_word(run, row, 2);
        op->error = error_in(run, row, 3);
        op->start_us = sqlite3_column_int64(row, 4);
        op->end_us = sqlite3_column_int64(row, 5);
        op->outcome = store_read_outcome(row, 6);
        for (int part = 0; part < PART_COUNT; part++)
            op->parts_us[part] = sqlite3_column_int64(row, 7 + part);
    }
    row = story_query(run, "SELECT server, method, error, call, call_id, retry_count, start_us, "
                           "end_us, outcome FROM file.attempts WHERE run_id = ?1 AND op_id = ?2 "
                           "ORDER BY n");
    sqlite3_bind_int64(row, 2, op_id);
    for (size_t i = 0; store_step(run->results, row); i++) {
        *ARRAY_ADD(&op->attempts, &run->heap, story_attempt) =
            (story_attempt){.server = story_word(run, row, 0),
                            .method = story_word(run, row, 1),
                            .error = error_in(run, row, 2),
                            .call = sqlite3_column_int64(row, 3),
                            .call_id = sqlite3_column_int64(row, 4),
                            .retry_count = sqlite3_column_int64(row, 5),
                            .start_us = sqlite3_column_int64(row, 6),
                            .end_us = sqlite3_column_int64(row, 7),
                            .outcome = store_read_outcome(row, 8)};
        link_to_earlier(ARRAY_ITEMS(op->attempts, story_attempt), i);
    }
    return op->op;
}

static void read_stats(story *run)
{
    sheet *table = &run->sheets[SHEET_OPS];
    sqlite3_stmt *row = story_query(
        run, "SELECT op, count, ok, failed, pending, retries, attempts, p50_us, p90_us, p99_us, "
             "p999_us, max_us, slowest_op_id, " PARTS
             " FROM file.op_stats WHERE run_id = ?1 ORDER BY op IS NULL, op");
    while (store_step(run->results, row)) {
        bool is_all = sqlite3_column_type(row, 0) == SQLITE_NULL;
        story_stats *of = is_all ? &run->all : ARRAY_ADD(&run->stats, &run->heap, story_stats);
        int64_t *figures[] = {&of->counts.count,   &of->counts.ok,      &of->counts.failed,
                              &of->counts.pending, &of->counts.retries, &of->attempts,
                              &of->p50_us,         &of->p90_us,         &of->p99_us,
                              &of->p999_us,        &of->max_us,         &of->slowest_id};
        int column = 1;
        for (size_t i = 0; i < RPC_COUNT(figures); i++)
            *figures[i] = sqlite3_column_int64(row, column++);
        for (int part = 0; part < PART_COUNT; part++)
            of->parts_us[part] = sqlite3_column_int64(row, column++);
        of->op = is_all ? "(all)" : story_word(run, row, 0);
        if (!is_all || ARRAY_SIZE(run->stats, story_stats) > 1)
            SHEET_ADD(table, &run->heap, TONE_PLAIN, CELL_TEXT(of->op),
                      CELL_COUNT(of->counts.count), CELL_COUNT(of->counts.ok),
                      CELL_COUNT(of->counts.failed), CELL_COUNT(of->counts.pending),
                      CELL_COUNT(of->counts.retries), CELL_DURATION(of->p50_us),
                      CELL_DURATION(of->p99_us), CELL_DURATION(of->max_us));
    }
}

/* A burst of ops at the start of a long run would otherwise be a sliver of its charts. */
static void choose_time_axis(story *run)
{
    int64_t last_us = run->duration_us;
    if (run->all.counts.count > 0 && run->moments.size == 0)
        last_us = run->all.max_us +
                  store_finish(run->results,
                               story_query(run, "SELECT start_us + wait_us FROM file.ops "
                                                "WHERE run_id = ?1 ORDER BY op_id DESC LIMIT 1"));
    run->shown_us = last_us < run->duration_us / 2 ? last_us + last_us / 4 : run->duration_us;
    run->shown_us = RPC_MAX(run->shown_us, 1000);
    run->column_us = (int64_t)(chart_tic_step((double)run->shown_us, STORY_COLUMNS) + 0.5);
    /* Narrower columns would turn a steady op a second into a comb. */
    if (run->shown_us >= 20 * SECOND_US)
        run->column_us = RPC_MAX(run->column_us, SECOND_US);
}

size_t story_column_at(const story *run, int64_t at_us)
{
    int64_t column = RPC_MAX(RPC_MIN(at_us, run->shown_us - 1), 0) / run->column_us;
    return (size_t)RPC_MIN(column, STORY_COLUMNS - 1);
}

static error_count *find_error(story *run, rpc_map *errors, error_key key)
{
    error_count *found = rpc_map_find(errors, &key, sizeof key);
    if (!found) {
        found = RPC_NEW(&run->heap, error_count);
        found->key = key;
        rpc_map_add(errors, &run->heap, found, &found->key, sizeof key);
    }
    return found;
}

static int by_effect_op_and_count(const void *left, const void *right)
{
    const error_count *a = left, *b = right;
    if (a->key.is_retry != b->key.is_retry)
        return a->key.is_retry ? 1 : -1;
    if (a->key.op != b->key.op)
        return strcmp(a->key.op, b->key.op);
    return a->count != b->count ? (a->count < b->count ? 1 : -1)
                                : strcmp(a->key.error, b->key.error);
}

static void list_errors(story *run, const rpc_map *errors)
{
    size_t count = 0;
    error_count *sorted = rpc_alloc(&run->heap, rpc_map_count(errors) * sizeof *sorted);
    for (const error_count *each = rpc_map_first(errors); each; each = rpc_map_next(each))
        sorted[count++] = *each;
    qsort(sorted, count, sizeof *sorted, by_effect_op_and_count);
    for (const error_count *each = sorted; each < sorted + count; each++)
        SHEET_ADD(&run->sheets[SHEET_ERRORS], &run->heap,
                  each->key.is_retry ? TONE_PLAIN : TONE_BAD, CELL_TEXT(each->key.op),
                  CELL_TEXT(each->key.is_retry ? "retried" : "failed"), CELL_COUNT(each->count),
                  CELL_TEXT(*each->key.error ? each->key.error : "(no error recorded)"));
}

/* Over all ops. Of errors that tie, the first to occur. */
static const char *commonest_failure(story *run, const rpc_map *errors)
{
    rpc_map totals = {0};
    for (const error_count *each = rpc_map_first(errors); each; each = rpc_map_next(each))
        if (!each->key.is_retry && *each->key.error)
            find_error(run, &totals, (error_key){.error = each->key.error})->count += each->count;
    const error_count *most = rpc_map_first(&totals);
    for (const error_count *each = most; each; each = rpc_map_next(each))
        most = each->count > most->count ? each : most;
    return most ? most->key.error : NULL;
}

static bool met_trouble(const story_op *op)
{
    for (size_t i = 0; i < ARRAY_SIZE(op->attempts, story_attempt); i++)
        if (ARRAY_ITEMS(op->attempts, story_attempt)[i].outcome != STORE_OK)
            return true;
    return false;
}

static void read_trouble(story *run)
{
    rpc_map errors = {0};
    story_op op = {0};
    sqlite3_stmt *row =
        story_query(run, "SELECT DISTINCT op_id FROM file.failed_attempts WHERE run_id = ?1");
    while (store_step(run->results, row)) {
        if (!story_load_op(run, sqlite3_column_int64(row, 0), &op))
            continue;
        story_weigh_waits(run, &op);
        for (size_t i = 0; i < ARRAY_SIZE(op.attempts, story_attempt); i++) {
            const story_attempt *attempt = &ARRAY_ITEMS(op.attempts, story_attempt)[i];
            run->retries[story_column_at(run, attempt->start_us)] += attempt->is_repeat;
            if (attempt->was_retried)
                find_error(run, &errors, (error_key){op.op, attempt->error, true})->count++;
        }
    }
    for (size_t i = 0; i < ARRAY_SIZE(run->stats, story_stats); i++)
        if (story_load_op(run, ARRAY_ITEMS(run->stats, story_stats)[i].slowest_id, &op) &&
            !met_trouble(&op))
            story_weigh_waits(run, &op);

    /* An op can fail though none of its attempts did, so here there is no shorter way. */
    row =
        story_query(run, "SELECT op, error FROM file.ops WHERE run_id = ?1 AND outcome = 'failed'");
    while (run->all.counts.failed > 0 && store_step(run->results, row))
        find_error(run, &errors, (error_key){story_word(run, row, 0), error_in(run, row, 1), false})
            ->count++;
    list_errors(run, &errors);
    run->commonest_failure = commonest_failure(run, &errors);
}

static void add_slowest(story *run)
{
    static const char *const doings[PART_COUNT] = {
        "waiting its turn", "connecting",   "backing off",
        "queued",           "being served", "on the network or unanswered"};
    rpc_heap *heap = &run->heap;
    story_op op = {0};
    if (!story_load_op(run, run->all.slowest_id, &op))
        return;
    size_t attempts = ARRAY_SIZE(op.attempts, story_attempt);
    SHEET_ADD(
        &run->sheets[SHEET_SLOWEST], heap, TONE_PLAIN,
        CELL_TEXT(rpc_format(heap, "%s by %s, due at %s: %s after %s and %s", op.op, op.client,
                             text_duration(heap, op.start_us), store_outcome_names[op.outcome],
                             text_duration(heap, op.end_us - op.start_us),
                             text_amount(heap, (int64_t)attempts, "attempt"))));
    const char *split = "";
    for (int part = 0; part < PART_COUNT; part++)
        if (op.parts_us[part] > 0)
            split = rpc_format(heap, "%s%s%s %s", split, *split ? ", " : "",
                               text_duration(heap, op.parts_us[part]), doings[part]);
    if (*split)
        SHEET_ADD(&run->sheets[SHEET_SLOWEST], heap, TONE_PLAIN, CELL_TEXT(split));
}

void story_read_ops(story *run)
{
    run->sheets[SHEET_OPS] = (sheet){
        .title = "Operations",
        .alignment = "lrrrrrrrr",
        .columns = {"op", "count", "ok", "failed", "pending", "retries", "p50", "p99", "max"}};
    run->sheets[SHEET_ERRORS] = (sheet){.title = "Errors",
                                        .alignment = "lLrl",
                                        .columns = {"op", "effect", "count", "error"},
                                        .is_list = true};
    run->sheets[SHEET_SLOWEST] =
        (sheet){.title = "Slowest op", .alignment = "l", .columns = {"text"}, .is_list = true};
    read_stats(run);
    choose_time_axis(run);
    if (run->is_summary || run->all.counts.count == 0)
        return;
    read_trouble(run);
    add_slowest(run);
}
