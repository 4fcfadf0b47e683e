/* A run's faults, changes of role and notes, as sentences in order of time. */
#include <ctype.h>
#include <string.h>

#include "reports/run/story.h"

/* A takeover may follow a little after the fault that set it off has healed. */
#define AFTERMATH_US INT64_C(5000000)

typedef struct master_group {
    rpc_map_entry entry;
    const char *name;
    const char *active; /* the last node to become active, or NULL */
    int64_t since_us;   /* when it did */
    int64_t left_us;    /* when that node stopped being active, or -1 */
    size_t next_fault;  /* faults before this one started before it became active */
} master_group;

static moment *add_moment(story *run, moment_kind kind, int64_t at_us, const char *label,
                          const char *text)
{
    size_t order = ARRAY_SIZE(run->moments, moment);
    moment *added = ARRAY_ADD(&run->moments, &run->heap, moment);
    *added = (moment){kind, at_us, at_us, text, label, 1, order};
    return added;
}

static void read_faults(story *run)
{
    rpc_heap *heap = &run->heap;
    sqlite3_stmt *row =
        story_query(run, "SELECT name, action, target, detail, start_us, end_us, hits "
                         "FROM file.faults WHERE run_id = ?1 ORDER BY start_us, seq");
    while (store_step(run->results, row)) {
        const char *name = story_column(run, row, 0), *detail = story_column(run, row, 3);
        const char *target = story_column(run, row, 2);
        const char *label =
            rpc_format(heap, "%s%s%s", story_column(run, row, 1), *target ? " " : "", target);
        bool healed = sqlite3_column_type(row, 5) != SQLITE_NULL;
        int64_t start_us = sqlite3_column_int64(row, 4), hits = sqlite3_column_int64(row, 6);
        int64_t end_us = healed ? sqlite3_column_int64(row, 5) : run->duration_us;

        /* A generated name only repeats the action. */
        bool says_more = *name && !strstr(name, story_column(run, row, 1));
        const char *text = rpc_format(
            heap, "%s%s%s%s%s%s", label, *detail ? " " : "", detail,
            hits == 1 ? "" : rpc_format(heap, ", striking %s calls", text_count(heap, hits)),
            healed ? "" : ", to the end of the run",
            says_more ? rpc_format(heap, " [%s]", name) : "");
        add_moment(run, MOMENT_FAULT, start_us, label, text)->until_us = end_us;
        if (healed && end_us > start_us)
            add_moment(run, MOMENT_HEAL, end_us, label,
                       rpc_format(heap, "healed: %s, after %s", label,
                                  text_duration(heap, end_us - start_us)));
        if (strcmp(story_word(run, row, 1), "heal") != 0)
            *ARRAY_ADD(&run->faults, heap, story_fault) = (story_fault){
                story_word(run, row, 1), target, label, start_us, end_us, healed, false};
    }
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '-';
}

bool story_mentions(const char *target, const char *name)
{
    if (!name || !*name)
        return false;
    for (const char *at = target; (at = strstr(at, name)); at++)
        if ((at == target || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

/* The database does not say which fault led to a takeover. Of those since the group's last one,
 * this prefers a fault in force when the old active was lost, then one aimed at it, then the
 * latest; it makes no guess among several aimed elsewhere. It moves the group's mark past them. */
static story_fault *take_likely_cause(master_group *group, const rpc_buffer *faults, int64_t at_us)
{
    int64_t lost_us = group->left_us >= 0 ? group->left_us : at_us;
    story_fault *best = NULL;
    int best_score = 0, in_force_count = 0;
    bool best_aimed = false;
    for (; group->next_fault < ARRAY_SIZE(*faults, story_fault); group->next_fault++) {
        story_fault *fault = &ARRAY_ITEMS(*faults, story_fault)[group->next_fault];
        if (fault->start_us > at_us)
            break;
        bool in_force = fault->start_us <= lost_us && fault->end_us >= lost_us - AFTERMATH_US;
        bool aimed = story_mentions(fault->target, group->active) ||
                     story_mentions(fault->target, group->name);
        int score = 2 * in_force + aimed;
        in_force_count += in_force;
        if (score > 0 && score >= best_score) {
            best = fault;
            best_score = score;
            best_aimed = aimed;
        }
    }
    return best_aimed || in_force_count == 1 ? best : NULL;
}

static void add_takeover(story *run, master_group *group, const char *node, int64_t at_us)
{
    rpc_heap *heap = &run->heap;
    const char *text;
    if (!group->active)
        text = rpc_format(heap, "%s becomes active", node);
    else if (strcmp(group->active, node) == 0)
        text = rpc_format(heap, "%s is active again", node);
    else
        text = rpc_format(heap, "%s takes over from %s", node, group->active);
    story_fault *cause = take_likely_cause(group, &run->faults, at_us);
    if (cause) {
        text = rpc_format(heap, "%s, %s after %s", text,
                          text_duration(heap, at_us - cause->start_us), cause->label);
        cause->caused_takeover = true;
    }
    *ARRAY_ADD(&run->takeovers, heap, story_takeover) =
        (story_takeover){group->name, node, group->active, group->since_us, at_us, cause};
    add_moment(run, MOMENT_TAKEOVER, at_us, rpc_format(heap, "%s active", node), text);
}

static bool fault_strikes(const rpc_buffer *faults, size_t *cursor, const char *node, int64_t at_us)
{
    const story_fault *all = ARRAY_ITEMS(*faults, story_fault);
    size_t count = ARRAY_SIZE(*faults, story_fault);
    while (*cursor < count && all[*cursor].start_us < at_us)
        ++*cursor;
    for (size_t i = *cursor; i < count && all[i].start_us == at_us; i++)
        if (story_mentions(all[i].target, node))
            return true;
    return false;
}

static void add_role(story *run, const char *node, const char *group, story_role role)
{
    story_master *master = RPC_MAP_NAMED(&run->masters, &run->heap, story_master, node);
    if (!master->name) {
        master->name = node;
        master->group = group;
    }
    *ARRAY_ADD(&master->roles, &run->heap, story_role) = role;
}

static void read_transitions(story *run)
{
    rpc_map groups = {0};
    size_t cursor = 0;
    sqlite3_stmt *row = story_query(run, "SELECT at_us, node, node_group, state "
                                         "FROM file.transitions WHERE run_id = ?1 "
                                         "ORDER BY at_us, seq");
    while (store_step(run->results, row)) {
        int64_t at_us = sqlite3_column_int64(row, 0);
        const char *node = story_word(run, row, 1), *name = story_word(run, row, 2);
        const char *state = story_column(run, row, 3);
        add_role(run, node, name, (story_role){at_us, state});
        master_group *group = RPC_MAP_NAMED(&groups, &run->heap, master_group, name);
        if (!group->name) {
            group->name = name;
            group->left_us = -1;
        }
        if (strcmp(state, "active") == 0) {
            if (at_us > 0)
                add_takeover(run, group, node, at_us);
            group->active = node;
            group->since_us = at_us;
            group->left_us = -1;
            continue;
        }
        if (group->left_us < 0 && group->active && strcmp(group->active, node) == 0)
            group->left_us = at_us;
        /* That a node which was just crashed is down goes without saying. */
        bool obvious =
            strcmp(state, "down") == 0 && fault_strikes(&run->faults, &cursor, node, at_us);
        if (at_us > 0 && !obvious) {
            const char *text = rpc_format(&run->heap, "%s is %s", node, state);
            add_moment(run, MOMENT_ROLE, at_us, text, text);
        }
    }
}

static int64_t read_notes(story *run)
{
    int64_t count = 0;
    sqlite3_stmt *row = story_query(run, "SELECT at_us, node, text FROM file.events "
                                         "WHERE run_id = ?1 AND kind = 'note' ORDER BY seq");
    for (; store_step(run->results, row); count++) {
        const char *node = story_column(run, row, 1);
        const char *text =
            rpc_format(&run->heap, "%s%s%s", node, *node ? " " : "", story_column(run, row, 2));
        add_moment(run, MOMENT_NOTE, sqlite3_column_int64(row, 0), text, text);
    }
    return count;
}

void story_read_timeline(story *run)
{
    rpc_heap *heap = &run->heap;
    read_faults(run);
    read_transitions(run);
    int64_t note_count = read_notes(run);
    int64_t left_out = story_collapse(run);

    sheet *timeline = &run->sheets[SHEET_TIMELINE];
    *timeline = (sheet){
        .title = "Timeline", .alignment = "rL", .columns = {"time", "event"}, .is_list = true};
    for (size_t i = 0; i < ARRAY_SIZE(run->lines, moment); i++) {
        const moment *line = &ARRAY_ITEMS(run->lines, moment)[i];
        const char *text = line->text;
        if (line->count > 1)
            text = rpc_format(
                heap, "%s (and %s more like it%s%s)", text, text_count(heap, line->count - 1),
                line->until_us > line->at_us ? " by " : "",
                line->until_us > line->at_us ? sheet_cell_text(heap, CELL_CLOCK(line->until_us))
                                             : "");
        sheet_tone tone = line->kind == MOMENT_TAKEOVER ? TONE_GOOD : TONE_PLAIN;
        SHEET_ADD(timeline, heap, line->kind == MOMENT_FAULT ? TONE_BAD : tone,
                  CELL_CLOCK(line->at_us), CELL_TEXT(text));
    }
    if (left_out > 0)
        SHEET_ADD(
            timeline, heap, TONE_PLAIN, CELL_TEXT(""),
            CELL_TEXT(rpc_format(heap, "(%s more are in the tables faults, transitions and events)",
                                 text_count(heap, left_out))));
    if (note_count >= STORE_EVENTS_PER_KIND)
        SHEET_ADD(timeline, heap, TONE_PLAIN, CELL_TEXT(""),
                  CELL_TEXT(rpc_format(heap, "(notes after the first %s are not recorded)",
                                       text_count(heap, note_count))));
    if (timeline->rows.size == 0)
        SHEET_ADD(timeline, heap, TONE_PLAIN, CELL_CLOCK(run->duration_us),
                  CELL_TEXT("the run ends with no fault and no change of role"));
}
