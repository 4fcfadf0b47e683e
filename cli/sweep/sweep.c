/* Puts the workers' messages in order, publishes them in batches, and reports on them. */
#include "cli/sweep/sweep.h"

#include <string.h>
#include <unistd.h>

#include "reports/document/text.h"
#include "reports/report.h"
#include "rpc/map.h"

enum {
    BATCH_RUNS = 256,
    BATCH_MS = 200,
    BAR_WIDTH = 24,
    EXIT_SIGNALLED = 128, /* plus the signal, as in a shell */
};

typedef struct arrival {
    rpc_map_entry entry;
    sweep_header header;
    uint8_t body[];
} arrival;

typedef struct sweeper {
    const sweep *asked;
    store *results;
    rpc_heap heap;
    rpc_problem problem;
    rpc_map waiting; /* arrivals by task */
    uint64_t next_task, total, finished, published, failed;
    int64_t began_us;
    sweep_findings *findings;
    sweep_coverage *coverage;
    sweep_junit *junit; /* or NULL */
} sweeper;

static json_t *outcome_of(const uint8_t *body, sweep_header header)
{
    return json_loadb((const char *)body, header.outcome_size, 0, NULL);
}

static void receive(void *context, rpc_bytes message)
{
    sweeper *self = context;
    sweep_header header;
    memcpy(&header, message.bytes, sizeof header);
    rpc_bytes body = rpc_bytes_after(message, sizeof header);
    if (!header.parcel_size) {
        json_t *problem = outcome_of(body.bytes, header);
        rpc_fail(&self->problem, (rpc_exit_status)outcome_number(problem, "status"), "%s",
                 outcome_text(problem, "text"));
        json_decref(problem);
        return;
    }
    arrival *kept = rpc_alloc(&self->heap, sizeof *kept + body.size);
    kept->header = header;
    memcpy(kept->body, body.bytes, body.size);
    rpc_map_add(&self->waiting, &self->heap, kept, &kept->header.task, sizeof header.task);
    self->finished++;
}

static json_t *varied_as_json(const vary *varied, size_t setting)
{
    json_t *values = json_object();
    for (size_t i = 0; i < varied->key_count; i++) {
        store_varied each = vary_value(varied, setting, i);
        json_object_set_new(values, each.key, json_text(each.value));
    }
    return values;
}

static void report(sweeper *self, const arrival *each, int64_t run_id)
{
    size_t scenario_index = sweep_task_scenario(self->asked, each->header.task);
    json_t *outcome = outcome_of(each->body, each->header);
    json_object_set_new(outcome, "run_id", json_integer(run_id));
    self->published++;
    self->failed += !outcome_flag(outcome, "passed");
    if (self->junit)
        sweep_junit_add(self->junit, scenario_index, outcome);
    if (self->asked->as_json) {
        json_object_del(outcome, "totals");
        json_object_del(outcome, "faults");
        if (self->asked->set.varied.key_count)
            json_object_set_new(outcome, "varied",
                                varied_as_json(&self->asked->set.varied, scenario_index));
        print_json_line(outcome);
        return;
    }
    sweep_findings_add(self->findings, scenario_index, outcome);
    sweep_coverage_add(self->coverage, scenario_index, outcome);
    json_decref(outcome);
}

static arrival *take_next(sweeper *self, bool skips_gaps)
{
    while (rpc_map_count(&self->waiting)) {
        arrival *next = rpc_map_find(&self->waiting, &self->next_task, sizeof self->next_task);
        if (!next && !skips_gaps)
            break;
        self->next_task++;
        if (next) {
            rpc_map_remove(&self->waiting, next);
            return next;
        }
    }
    return NULL;
}

static bool publish(sweeper *self, bool skips_gaps)
{
    for (;;) {
        arrival *runs[BATCH_RUNS];
        rpc_bytes parcels[BATCH_RUNS];
        int64_t run_ids[BATCH_RUNS];
        size_t count = 0;
        for (arrival *each; count < BATCH_RUNS && (each = take_next(self, skips_gaps)); count++) {
            runs[count] = each;
            parcels[count] =
                (rpc_bytes){each->body + each->header.outcome_size, each->header.parcel_size};
        }
        if (!count)
            return true;
        if (!store_publish_parcels(self->results, parcels, count, run_ids, &self->problem))
            return false;
        for (size_t i = 0; i < count; i++) {
            report(self, runs[i], run_ids[i]);
            rpc_free(runs[i]);
        }
        fflush(stdout);
    }
}

static void show_progress(const sweeper *self, int64_t elapsed_us)
{
    char bar[BAR_WIDTH + 1] = {0};
    double share = (double)self->finished / (double)self->total;
    memset(bar, '#', (size_t)(share * BAR_WIDTH));
    fprintf(stderr, "\r\033[K[%-*s] %llu of %llu, %llu failed", BAR_WIDTH, bar,
            (unsigned long long)self->finished, (unsigned long long)self->total,
            (unsigned long long)self->failed);
    if (!self->finished)
        return;
    long long left_s = (long long)((double)elapsed_us / 1e6 * (1 - share) / share) + 1;
    fprintf(stderr, ", %lld:%02lld left", left_s / 60, left_s % 60);
}

static void follow(sweeper *self, sweep_pool *pool)
{
    bool shows_progress = isatty(STDERR_FILENO) && !(self->asked->as_json && isatty(STDOUT_FILENO));
    int64_t published_us = self->began_us;
    while (sweep_pool_wait(pool, BATCH_MS)) {
        int64_t now_us = run_wall_us();
        if (now_us - published_us < BATCH_MS * INT64_C(1000))
            continue;
        published_us = now_us;
        if (publish(self, false) && shows_progress)
            show_progress(self, now_us - self->began_us);
    }
    sweep_pool_stop(pool);
    publish(self, true);
    if (shows_progress)
        fputs("\r\033[K", stderr);
}

static void print_summary(sweeper *self)
{
    rpc_heap *heap = &self->heap;
    int64_t wall_us = run_wall_us() - self->began_us;
    /* It would bury the answer that --vary was asked for, and the report has it. */
    if (self->published && !self->asked->set.varied.key_count)
        sweep_coverage_print(self->coverage);
    sweep_findings_print(self->findings, self->results, &self->problem);
    printf("%s runs: %s passed, %s failed, in %s (%.1f a second)\n",
           text_count(heap, (int64_t)self->published),
           text_count(heap, (int64_t)(self->published - self->failed)),
           text_count(heap, (int64_t)self->failed), report_duration(wall_us).text,
           (double)self->published * 1e6 / (double)RPC_MAX(wall_us, 1));
}

static int conduct(sweeper *self)
{
    const sweep *asked = self->asked;
    if (asked->junit && !(self->junit = sweep_junit_open(asked, &self->heap, &self->problem)))
        return complain(&self->problem);
    sweep_pool *pool = sweep_pool_start(asked, receive, self, &self->heap, &self->problem);
    if (pool)
        follow(self, pool);
    if (self->junit)
        sweep_junit_close(self->junit, self->total - self->published, &self->problem);
    if (!asked->as_json)
        print_summary(self);
    fflush(stdout);
    int interruption = pool ? sweep_pool_release(pool) : 0;
    if (self->problem.status != RPC_EXIT_OK)
        return complain(&self->problem);
    if (self->published == self->total)
        return self->failed ? RPC_EXIT_FAILED : RPC_EXIT_OK;
    fprintf(stderr, "Interrupted. %llu of %llu runs had finished, and are in %s.\n",
            (unsigned long long)self->published, (unsigned long long)self->total, asked->database);
    return EXIT_SIGNALLED + interruption;
}

int sweep_run(const sweep *asked, store *results)
{
    sweeper self = {.asked = asked,
                    .results = results,
                    .total = sweep_task_count(asked),
                    .began_us = run_wall_us()};
    locale_t previous = text_enter_locale();
    self.findings = sweep_findings_create(asked, &self.heap);
    self.coverage = sweep_coverage_create(asked, &self.heap);
    int status = conduct(&self);
    text_leave_locale(previous);
    rpc_heap_sweep(&self.heap);
    return status;
}
