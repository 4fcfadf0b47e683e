/* Sentences on why a group had no master that would serve. */
#include <string.h>

#include "reports/run/story.h"

const char *story_role_at(const story_master *master, int64_t at_us)
{
    const story_role *roles = ARRAY_ITEMS(master->roles, story_role);
    const char *state = "";
    for (size_t i = 0; i < ARRAY_SIZE(master->roles, story_role) && roles[i].from_us <= at_us; i++)
        state = roles[i].state;
    return state;
}

size_t story_master_count(const story *run, const char *group)
{
    size_t count = 0;
    for (const story_master *each = rpc_map_first(&run->masters); each; each = rpc_map_next(each))
        count += strcmp(each->group, group) == 0;
    return count;
}

static void tell_groups_left_without_an_active(story *run)
{
    sqlite3_stmt *row = story_query(
        run, "WITH roles AS (SELECT node_group, state, lead(at_us) OVER (PARTITION BY node "
             "ORDER BY seq) AS until_us FROM file.transitions WHERE run_id = ?1) "
             "SELECT node_group, max(iif(state = 'active', until_us, 0)) FROM roles GROUP BY 1 "
             "HAVING NOT sum(state = 'active' AND until_us IS NULL)");
    while (store_step(run->results, row))
        story_say(run, TONE_BAD, "%s had no active node from %s to the end.",
                  story_column(run, row, 0),
                  sqlite3_column_int64(row, 1) > 0
                      ? text_duration(&run->heap, sqlite3_column_int64(row, 1))
                      : "the start");
}

static bool was_relieved(const story *run, const story_master *master, const story_fault *fault)
{
    for (size_t i = 0; i < ARRAY_SIZE(run->takeovers, story_takeover); i++) {
        const story_takeover *each = &ARRAY_ITEMS(run->takeovers, story_takeover)[i];
        if (each->at_us >= fault->start_us && strcmp(each->group, master->group) == 0 &&
            strcmp(each->node, master->name) != 0)
            return true;
    }
    return false;
}

static bool was_lost_for_good(const story *run, const story_master *master)
{
    for (size_t i = 0; i < ARRAY_SIZE(run->faults, story_fault); i++) {
        const story_fault *fault = &ARRAY_ITEMS(run->faults, story_fault)[i];
        if ((strcmp(fault->action, "crash") == 0 || strcmp(fault->action, "pause") == 0 ||
             strcmp(fault->action, "poweroff") == 0) &&
            story_mentions(fault->target, master->name) &&
            strcmp(story_role_at(master, fault->start_us - 1), "active") == 0 &&
            !was_relieved(run, master, fault))
            return true;
    }
    return false;
}

static void tell_manual_failover(story *run)
{
    for (const story_master *each = rpc_map_first(&run->masters); each; each = rpc_map_next(each)) {
        const char *role = story_role_of(run, each->group);
        const char *key = strcmp(role, "namenode") == 0 ? "dfs.ha.automatic-failover.enabled"
                          : strcmp(role, "resourcemanager") == 0
                              ? "yarn.resourcemanager.ha.automatic-failover.enabled"
                              : NULL;
        const char *value = key ? story_setting(run, each->group, key) : NULL;
        bool is_off = value && strcasecmp(value, "false") == 0;
        if (key && (is_off || !story_group_elects(run, each->group)) &&
            was_lost_for_good(run, each) && story_master_count(run, each->group) > 1)
            story_say(run, TONE_BAD, "No standby took over from %s, as failover is manual%s.",
                      each->name, is_off ? story_cite(run, each->group, key, NULL) : "");
    }
}

static const char *group_of(const story *run, const char *node)
{
    const story_master *master = rpc_map_find(&run->masters, node, strlen(node));
    return master ? master->group : "";
}

static void tell_failed_fencing(story *run)
{
    sqlite3_stmt *row = story_query(
        run, "SELECT replace(text, 'could not fence ', ''), count(*), max(at_us) FROM file.events "
             "WHERE run_id = ?1 AND kind = 'note' AND text LIKE 'could not fence %' "
             "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1");
    while (store_step(run->results, row)) {
        const char *node = story_column(run, row, 0), *key = "dfs.ha.fencing.methods";
        const char *methods = story_setting(run, group_of(run, node), key);
        /* Any other method of that key succeeds, so the group's own `fencing` must have failed. */
        bool is_cause = methods && strcasestr(methods, "sshfence");
        story_say(run, TONE_BAD,
                  "Fencing %s failed %s, last at %s, and kept the standby from taking over%s.",
                  node, text_amount(&run->heap, sqlite3_column_int64(row, 1), "time"),
                  text_duration(&run->heap, sqlite3_column_int64(row, 2)),
                  is_cause ? story_cite(run, group_of(run, node), key, NULL) : "");
    }
}

/* Only the longest spell. It ends when the NameNode says so or dies, or else with the run, unless
 * notes were lost. Block reports hold up only one that began as the NameNode started. */
static void tell_safe_mode(story *run)
{
    sqlite3_stmt *row = story_query(
        run,
        "WITH notes AS (SELECT node, at_us, text FROM file.events WHERE run_id = ?1 AND kind = "
        "'note'), "
        "roles AS (SELECT node, at_us, state FROM file.transitions WHERE run_id = ?1), "
        "turns AS (SELECT * FROM notes WHERE text IN ('entered safe mode', 'left safe mode') "
        "UNION ALL SELECT * FROM roles WHERE state = 'down'), "
        "spells AS (SELECT *, lead(at_us, 1, iif((SELECT count(*) FROM notes) < ?3, ?2, 0)) "
        "OVER (PARTITION BY node ORDER BY at_us, text) AS until_us FROM turns) "
        "SELECT node, at_us, until_us, s.at_us - (SELECT max(at_us) FROM roles WHERE node = s.node "
        "AND at_us BETWEEN 1 AND s.at_us) < 1e6 "
        "FROM (SELECT * FROM spells WHERE text = 'entered safe mode' AND until_us > at_us "
        "ORDER BY until_us - at_us DESC, at_us LIMIT 1) AS s");
    sqlite3_bind_int64(row, 3, STORE_EVENTS_PER_KIND);
    sqlite3_bind_int64(row, 2, run->duration_us);
    while (store_step(run->results, row)) {
        rpc_heap *heap = &run->heap;
        const char *node = story_column(run, row, 0);
        int64_t from_us = sqlite3_column_int64(row, 1), until_us = sqlite3_column_int64(row, 2);
        story_say(
            run, TONE_PLAIN, "%s was in safe mode from %s to %s%s.", node,
            text_duration(heap, from_us),
            until_us < run->duration_us ? text_duration(heap, until_us) : "the end",
            sqlite3_column_int64(row, 3) == 0
                ? ""
                : rpc_format(heap,
                             ", as it waited for block reports, which take turns at its lock%s",
                             story_cite(run, group_of(run, node),
                                        "dfs.namenode.max.full.block.report.leases",
                                        "dfs.namenode.safemode.extension")));
    }
}

void story_tell_outages(story *run)
{
    tell_manual_failover(run);
    tell_failed_fencing(run);
    tell_groups_left_without_an_active(run);
    tell_safe_mode(run);
}
