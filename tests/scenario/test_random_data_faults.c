/* Faults at random instants under writes and reads. No NameNode may fail to replay the journal,
 * and once all has healed every acknowledged write can be read in full.
 * RPCSIM_TEST_SEEDS=FIRST..LAST tries other seeds. */
#include <inttypes.h>

#include "rpc/random.h"
#include "tests/support/running.h"

enum {
    WRITERS = 8,
    TROUBLE_US = 30000000,
    BLOCK_BYTES = 4096,
    /* A reader locates ten blocks at a time, so it asks twice only if the last byte is there. */
    FILE_BYTES = 10 * BLOCK_BYTES + 1
};

typedef struct draw {
    rpc_heap heap;
    rpc_random random;
    uint64_t seed;
    int namenodes;
    const char *writers, *faults;
} draw;

static int64_t below(draw *self, int64_t limit)
{
    return rpc_random_below(&self->random, limit);
}

#define PICK(self, list) (list)[below(self, RPC_COUNT(list))]

static const char *any_fault(draw *self, int64_t at_us)
{
    static const char *const actions[] = {"crash", "crash",     "poweroff",
                                          "pause", "partition", "reset"};
    static const char *const victims[] = {"nn.active", "nn1", "nn", "dn1",   "dn2",
                                          "dn3",       "dn4", "dn", "churn1"};
    static const char *const methods[] = {"create",
                                          "addBlock",
                                          "complete",
                                          "abandonBlock",
                                          "updateBlockForPipeline",
                                          "updatePipeline",
                                          "blockReceivedAndDeleted",
                                          "commitBlockSynchronization"};
    static const char *const on_calls[] = {"drop-reply", "[crash, drop-reply]", "pause"};
    int64_t kind = below(self, 5);
    if (kind == 0) {
        const char *method = PICK(self, methods);
        const char *action = PICK(self, on_calls);
        return rpc_format(&self->heap,
                          "when: {method: %s, nth: %" PRId64 ", stage: committed}, do: %s", method,
                          1 + below(self, below(self, 2) ? 3 : 40), action);
    }
    if (kind == 1 && self->namenodes > 1)
        return rpc_format(&self->heap, "at: %" PRId64 "us, do: failover, node: nn", at_us);
    const char *action = PICK(self, actions);
    return rpc_format(&self->heap, "at: %" PRId64 "us, do: %s, node: %s", at_us, action,
                      PICK(self, victims));
}

/* Each writer has one file, and faults fall while it writes. */
static void draw_scenario(draw *self, uint64_t seed)
{
    *self = (draw){.random = rpc_random_stream(seed, "data faults", "test"),
                   .seed = seed,
                   .writers = "",
                   .faults = ""};
    self->namenodes = 1 + (int)below(self, 3);
    for (int i = 0; i < WRITERS; i++) {
        int64_t at_us = below(self, TROUBLE_US);
        self->writers =
            rpc_format(&self->heap,
                       "%s  writer_%c:\n    role: client\n    workload:\n"
                       "    - {op: write, path: /f%d, size: %d, at: %" PRId64 "us}\n"
                       "    - {op: read, path: /f%d, size: %d, at: 450s, fresh: true}\n",
                       self->writers, 'a' + i, i, FILE_BYTES, at_us, i, FILE_BYTES);
        for (int64_t left = i ? below(self, 3) : 1; left > 0; left--) {
            const char *drawn = any_fault(self, at_us + below(self, 60000));
            int64_t for_us = 1 + below(self, below(self, 2) ? TROUBLE_US : 5000);
            self->faults = rpc_format(&self->heap, "%s- {%s, for: %" PRId64 "us, optional: true}\n",
                                      self->faults, drawn, for_us);
        }
    }
}

static void run_drawn(const draw *self)
{
    run_sim("seed: %" PRIu64 "\nduration: 500s\n"
            "conf: {dfs.namenode.checkpoint.txns: 20, dfs.ha.tail-edits.period: 5,\n"
            "  dfs.blocksize: %d, dfs.namenode.fs-limits.min-block-size: 512,\n"
            "  dfs.namenode.lease-hard-limit-sec: 60}\n"
            "nodes:\n"
            "  nn: {role: namenode, count: %d, startup: 2ms}\n"
            "  dn: {role: datanode, count: 4}\n"
            "  churn:\n    role: client\n    threads: 2\n    workload:\n"
            "    - {steps: [{op: write, path: /shared, size: 9000}, {op: read, path: /shared}],\n"
            "       every: 3s, until: 40s}\n"
            "    - {steps: [{op: write, path: /d/a, size: 5000}, {op: rename2, path: /d, to: /e},\n"
            "               {op: delete, path: /e/a}, {op: delete, path: /e}, mkdirs, create],\n"
            "       every: 4s, until: 40s}\n"
            "%sfaults:\n%s",
            self->seed, BLOCK_BYTES, self->namenodes, self->writers, self->faults);
}

static void assert_none(const char *what, const char *sql)
{
    const char *rows = query_text(sql);
    if (!*rows)
        return;
    fputs(query_text("SELECT resolved FROM runs"), stderr);
    fail_msg("%s: %s", what, rows);
}

static void assert_journal_was_replayed(void)
{
    assert_none("aborted", "SELECT * FROM events WHERE text LIKE '%cannot replay%'");
}

/* Returns how many writes it could check. */
static int64_t check_writes(draw *self)
{
    run_drawn(self);
    assert_journal_was_replayed();
    const char *aborted = query_text("SELECT node FROM (SELECT node, state, max(seq) FROM "
                                     "transitions GROUP BY node) WHERE state = 'down'");
    if (*aborted) {
        self->faults = rpc_format(&self->heap, "%s- {at: 300s, do: crash, node: [%s], for: 1ms}\n",
                                  self->faults, aborted);
        run_drawn(self);
        assert_journal_was_replayed();
    }
    if (query_number("SELECT count(*) FROM faults WHERE start_us > 300e6 OR end_us > 301e6"))
        return 0;
#define ACKNOWLEDGED                                                                               \
    "FROM ops w JOIN ops r USING (client) WHERE client LIKE 'writer%' AND w.op = 'write' AND "     \
    "w.outcome = 'ok' AND w.end_us < r.start_us AND r.op = 'read'"
    assert_none("lost",
                "SELECT client, r.error " ACKNOWLEDGED " AND (r.outcome != 'ok' OR 2 > "
                "(SELECT count(*) FROM attempts WHERE op_id = r.op_id AND outcome = 'ok'))");
    return query_number("SELECT count(*) " ACKNOWLEDGED);
}

static void acknowledged_writes_survive(void **state)
{
    uint64_t first = 1, last = 10, checked = 0;
    choose_seeds(&first, &last);
    for (uint64_t seed = first; seed <= last; seed++) {
        draw drawn;
        draw_scenario(&drawn, seed);
        checked += (uint64_t)check_writes(&drawn);
        rpc_heap_sweep(&drawn.heap);
    }
    assert_true(checked >= (last - first) * WRITERS / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(acknowledged_writes_survive)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
