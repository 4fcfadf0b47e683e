/* The calls and moments that prove a failed check: a sequence diagram, or a table where there are
 * no charts. */
#include <stdlib.h>
#include <string.h>

#include "reports/run/profile.h"

#define MAX_CHECKS 3
#define MAX_LIFELINES 8
/* Of an op with more than twice as many attempts, only the first and the last few are shown. */
#define END_ATTEMPTS 3
#define STEP_HEIGHT 35
#define CLOCK_WIDTH 76

typedef enum step_kind {
    STEP_MOMENT,
    STEP_FAULT,
    STEP_CALL,
    STEP_ANSWER,
    STEP_REFUSAL,
    STEP_SILENCE, /* the attempt ended with no answer, or never did */
} step_kind;

typedef struct step {
    step_kind kind;
    int64_t at_us;
    const char *from, *to; /* the same for what happens at one node */
    const char *text;
    size_t order;
} step;

typedef struct proof {
    story *run;
    rpc_buffer steps;
    const char *lifelines[MAX_LIFELINES];
    size_t lifeline_count;
} proof;

/* MAX_LIFELINES if there is no room for another. */
static size_t lifeline_of(proof *self, const char *node)
{
    size_t i = 0;
    while (i < self->lifeline_count && strcmp(self->lifelines[i], node) != 0)
        i++;
    if (i == self->lifeline_count && i < MAX_LIFELINES)
        self->lifelines[self->lifeline_count++] = node;
    return i;
}

static void add_step(proof *self, step next)
{
    next.order = ARRAY_SIZE(self->steps, step);
    if (lifeline_of(self, next.from) < MAX_LIFELINES && lifeline_of(self, next.to) < MAX_LIFELINES)
        *ARRAY_ADD(&self->steps, &self->run->heap, step) = next;
}

/* Whether the client raised the error itself, having heard nothing. */
static bool is_local(const char *error)
{
    static const char *const errors[] = {
        "ConnectException", "ConnectTimeoutException", "SocketTimeoutException", "SocketException",
        "EOFException",     "InterruptedIOException",  "NoRouteToHostException"};
    for (size_t i = 0; i < RPC_COUNT(errors); i++)
        if (strcmp(error, errors[i]) == 0)
            return true;
    return false;
}

static void add_attempt(proof *self, const char *client, const story_attempt *attempt)
{
    rpc_heap *heap = &self->run->heap;
    const char *retry = attempt->retry_count > 0
                            ? rpc_format(heap, ", retry %lld", (long long)attempt->retry_count)
                            : "";
    add_step(self, (step){STEP_CALL, attempt->start_us, client, attempt->server,
                          rpc_format(heap, "%s (call %lld%s)", attempt->method,
                                     (long long)attempt->call_id, retry),
                          0});
    step end = {STEP_ANSWER, attempt->end_us, attempt->server, client, "ok", 0};
    if (attempt->outcome == STORE_FAILED && !is_local(attempt->error)) {
        end.kind = STEP_REFUSAL;
        end.text = attempt->error;
    } else if (attempt->outcome != STORE_OK) {
        end.kind = STEP_SILENCE;
        end.from = client;
        end.text =
            rpc_format(heap, "no answer: %s", *attempt->error ? attempt->error : "the run ends");
    }
    add_step(self, end);
}

static void add_op(proof *self, int64_t op_id)
{
    rpc_heap *heap = &self->run->heap;
    story_op op = {0};
    if (!story_load_op(self->run, op_id, &op))
        return;
    const story_attempt *attempts = ARRAY_ITEMS(op.attempts, story_attempt);
    size_t count = ARRAY_SIZE(op.attempts, story_attempt);
    if (count == 0 || op.parts_us[PART_TURN] > 0)
        add_step(self, (step){STEP_MOMENT, op.start_us, op.client, op.client,
                              rpc_format(heap, "%s falls due, and waits its turn", op.op), 0});
    for (size_t i = 0; i < count; i++) {
        if (i < END_ATTEMPTS || count - i <= END_ATTEMPTS)
            add_attempt(self, op.client, &attempts[i]);
        else if (i == END_ATTEMPTS)
            add_step(self, (step){STEP_MOMENT, attempts[i].start_us, op.client, op.client,
                                  text_amount(heap, (int64_t)count - END_ATTEMPTS - END_ATTEMPTS,
                                              "more attempt"),
                                  0});
    }
}

static int by_time(const void *left, const void *right)
{
    const step *a = left, *b = right;
    if (a->at_us != b->at_us)
        return a->at_us < b->at_us ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void sort_steps(proof *self)
{
    qsort(self->steps.bytes, ARRAY_SIZE(self->steps, step), sizeof(step), by_time);
}

/* The first few faults that were in force at the diagram's nodes during it. */
static void add_faults(proof *self)
{
    const step *steps = ARRAY_ITEMS(self->steps, step);
    int64_t from_us = steps[0].at_us, until_us = steps[ARRAY_SIZE(self->steps, step) - 1].at_us;
    size_t room = 4;
    for (size_t i = 0; i < ARRAY_SIZE(self->run->faults, story_fault); i++) {
        const story_fault *fault = &ARRAY_ITEMS(self->run->faults, story_fault)[i];
        for (size_t k = 0; k < self->lifeline_count && room > 0; k++) {
            const char *node = self->lifelines[k];
            if (fault->end_us < from_us || fault->start_us > until_us ||
                !story_mentions(fault->target, node))
                continue;
            add_step(self, (step){STEP_FAULT, fault->start_us, node, node,
                                  rpc_format(&self->run->heap, "fault: %s", fault->label), 0});
            room--;
            break;
        }
    }
}

static bool read_proof(proof *self, const char *check)
{
    story *run = self->run;
    sqlite3_stmt *row = story_query(run, "SELECT op_id, at_us, node, text FROM file.proofs "
                                         "WHERE run_id = ?1 AND check_name = ?2 "
                                         "ORDER BY op_id IS NULL, seq");
    sqlite3_bind_text(row, 2, check, -1, SQLITE_STATIC);
    while (store_step(run->results, row)) {
        const char *node = story_word(run, row, 2);
        if (sqlite3_column_int64(row, 0) > 0)
            add_op(self, sqlite3_column_int64(row, 0));
        else
            add_step(self, (step){STEP_MOMENT, sqlite3_column_int64(row, 1), node, node,
                                  story_column(run, row, 3), 0});
    }
    if (self->steps.size == 0)
        return false;
    sort_steps(self);
    add_faults(self);
    sort_steps(self);
    return true;
}

static void draw_step(plot *chart, const step *each, int from, int to, int y)
{
    bool is_bad = each->kind == STEP_FAULT || each->kind >= STEP_REFUSAL;
    const char *colour = is_bad ? CHART_RED : each->kind == STEP_ANSWER ? CHART_BLUE : CHART_BLACK;
    const char *text = chart_fit(chart, each->text, chart->width - CLOCK_WIDTH - 4);
    int width = chart_text_width(text), x = RPC_MIN(from, to) + 10;
    bool is_above = from != to || x + width > chart->width;
    plot_say(chart, "set label '%s' at %d,%d front boxed textcolor '%s'\n", plot_text(chart, text),
             RPC_MIN(x, chart->width - width - 2), is_above ? y - 12 : y,
             is_bad ? "#a33d00" : CHART_BLACK);
    plot_say(chart, "set label '%.4f s' at %d,%d right textcolor '" CHART_MUTED "'\n",
             (double)each->at_us / 1e6, CLOCK_WIDTH - 4, y);
    if (from == to)
        plot_say(chart,
                 "set label '' at %d,%d front point pointtype %d pointsize 0.8 linewidth 2 "
                 "linecolor '%s'\n",
                 from, y, each->kind == STEP_SILENCE ? 2 : 7, colour);
    else
        plot_say(chart,
                 "set arrow from %d,%d to %d,%d front filled size screen px(9),22 fixed "
                 "linewidth 1.4 dashtype %d linecolor '%s'\n",
                 from, y, to, y, each->kind == STEP_CALL ? 1 : 2, colour);
}

/* Steps are evenly spaced, as they may be microseconds or minutes apart. */
static bool draw_sequence(plot *chart, void *context)
{
    proof *self = context;
    size_t count = ARRAY_SIZE(self->steps, step);
    int gap = RPC_MIN((chart->width - CLOCK_WIDTH) / (int)self->lifeline_count, 230);
    int first = CLOCK_WIDTH + RPC_MIN(gap / 2, 40);
    chart->height = ((int)count + 1) * STEP_HEIGHT + 8;
    plot_say(chart,
             "set margins 0,0,0,0\nunset border\nunset tics\nunset key\n"
             "set xrange [0:%d]\nset yrange [%d:0]\nset style textbox opaque noborder margins 0,0\n"
             "set label 'time' at %d,10 right textcolor '" CHART_MUTED "'\n",
             chart->width, chart->height, CLOCK_WIDTH - 4);
    for (size_t i = 0; i < self->lifeline_count; i++) {
        int x = first + (int)i * gap;
        plot_say(chart,
                 "set label '%s' at %d,10 center font 'Arial Bold,12'\n"
                 "set arrow from %d,22 to %d,%d nohead back linewidth 2 linecolor '" CHART_GREY
                 "'\n",
                 plot_text(chart, chart_fit(chart, self->lifelines[i], RPC_MIN(gap - 4, 80))), x, x,
                 x, chart->height - 2);
    }
    for (size_t i = 0; i < count; i++) {
        const step *each = &ARRAY_ITEMS(self->steps, step)[i];
        draw_step(chart, each, first + (int)lifeline_of(self, each->from) * gap,
                  first + (int)lifeline_of(self, each->to) * gap, ((int)i + 1) * STEP_HEIGHT + 18);
    }
    plot_say(chart, "plot NaN\n");
    return true;
}

static void add_table(document *page, const proof *self, const char *title)
{
    sheet table = {.title = title, .alignment = "rlll", .columns = {"time", "node", "to", "step"}};
    for (size_t i = 0; i < ARRAY_SIZE(self->steps, step); i++) {
        const step *each = &ARRAY_ITEMS(self->steps, step)[i];
        SHEET_ADD(&table, &self->run->heap, TONE_PLAIN, CELL_CLOCK(each->at_us),
                  CELL_TEXT(each->from), CELL_TEXT(each->to == each->from ? "" : each->to),
                  CELL_TEXT(each->text));
    }
    document_sheet(page, &table);
}

void add_proofs(document *page, story *run)
{
    sqlite3_stmt *row = story_query(run, "SELECT DISTINCT name FROM file.checks "
                                         "WHERE run_id = ?1 AND NOT passed AND name NOT NULL");
    for (int shown = 0; store_step(run->results, row);) {
        const char *check = (const char *)sqlite3_column_text(row, 0);
        proof self = {.run = run};
        if (shown == MAX_CHECKS || !read_proof(&self, check))
            continue;
        const char *title = rpc_format(&run->heap, "Why \"%s\" failed", check);
        document_chart(page,
                       rpc_format(&run->heap, "run%lld-proof%d", (long long)run->run_id, ++shown),
                       title, "Only the calls that prove it, in order of time and not to scale.",
                       draw_sequence, &self);
        if (page->output.format != REPORT_HTML)
            add_table(page, &self, title);
    }
}
