/* A group's `service_time`. */
#include <string.h>
#include <strings.h>

#include "scenarios/engine/load/keys.h"
#include "scenarios/engine/load/lookup.h"

#define FORMS "2ms, exponential 2ms, uniform 1ms..3ms, or p0=1ms p50=2ms p99=8ms p100=40ms"

enum {
    MOST_PERCENTILES = 100
};

/* What follows `word`, or NULL if the text starts otherwise. */
static const char *after_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) ? NULL : load_skip_spaces(text + strlen(word));
}

static int64_t parse_part_ns(loader *self, const tree *at, const char *text, size_t length)
{
    return parse_time_ns(self, at, load_trim(self, text, length), false);
}

static rpc_distribution parse_uniform(loader *self, const tree *at, const char *range)
{
    const char *dots = strstr(range, "..");
    if (!dots)
        load_refuse(self, at, "`uniform` takes a range, as in uniform 1ms..3ms");
    rpc_percentile ends[] = {{0, parse_part_ns(self, at, range, (size_t)(dots - range))},
                             {RPC_PPM, parse_part_ns(self, at, dots + 2, strlen(dots + 2))}};
    if (ends[1].time_ns < ends[0].time_ns)
        load_refuse(self, at, "the range `%.80s` ends before it starts", range);
    return rpc_distribution_of(rpc_copy(self->heap, ends, sizeof ends), RPC_COUNT(ends));
}

/* No unit of time has a `p`, so each one starts an entry. */
static rpc_distribution parse_percentiles(loader *self, const tree *at, const char *text)
{
    rpc_percentile table[MOST_PERCENTILES];
    size_t count = 0;
    for (const char *end; *text; text = end, count++) {
        end = text + 1 + strcspn(text + 1, "pP");
        const char *equals = memchr(text, '=', (size_t)(end - text));
        if (!equals)
            load_refuse(self, at, "write a service time as " FORMS);
        if (count == MOST_PERCENTILES)
            load_refuse(self, at, "a service time has at most %d percentiles", MOST_PERCENTILES);
        const char *share = load_trim(self, text + 1, (size_t)(equals - text - 1));
        rpc_percentile *added = &table[count];
        added->share_ppm = strcmp(share, "0") == 0 ? 0 : parse_percentile_ppm(self, at, share);
        size_t length = strcspn(equals + 1, ",pP");
        const char *comma = equals + 1 + length;
        bool ends_entry = *comma != ',' || load_skip_spaces(comma + 1) == end;
        added->time_ns =
            parse_part_ns(self, at, equals + 1, ends_entry ? length : (size_t)(end - equals - 1));
        if (count &&
            (added->share_ppm <= added[-1].share_ppm || added->time_ns < added[-1].time_ns))
            load_refuse(self, at, "percentiles and their times must rise, and p%.20s does not",
                        share);
    }
    if (count < 2 || table[0].share_ppm || table[count - 1].share_ppm != RPC_PPM)
        load_refuse(self, at, "percentiles run from p0, the least time, to p100, the greatest");
    return rpc_distribution_of(rpc_copy(self->heap, table, count * sizeof *table), count);
}

static service_time load_one(loader *self, const tree_entry *entry)
{
    const tree *at = entry->value;
    const char *text = load_text(self, entry), *rest;
    rpc_distribution drawn;
    if ((rest = after_word(text, "exponential")))
        drawn = (rpc_distribution){.mean_ns = parse_time_ns(self, at, rest, false)};
    else if ((rest = after_word(text, "uniform")))
        drawn = parse_uniform(self, at, rest);
    else if (after_word(text, "p"))
        drawn = parse_percentiles(self, at, text);
    else if (strchr(text, ' ') && !strchr("0123456789.+-", *text))
        load_refuse(self, at, "`%.80s` is not a service time; write " FORMS, text);
    else
        return (service_time){.service_ns = load_time_ns(self, entry)};
    return (service_time){.service_ns = drawn.mean_ns,
                          .drawn = rpc_copy(self->heap, &drawn, sizeof drawn),
                          .drawn_text = text};
}

void load_service_times(loader *self, const tree_entry *entry, node_group *group)
{
    const tree *map = entry->value;
    const tree_entry *others = map->kind == TREE_MAP ? tree_find(map, "default") : entry;
    name_list valid = {0};
    add_method_names(self, &valid, group->role);
    names_add(self->heap, &valid, "default");
    for (size_t i = 0; map->kind == TREE_MAP && i < map->count; i++) {
        const tree_entry *each = &map->entries[i];
        load_choose(self, each->key, rpc_format(self->heap, "%s method", group->role->name),
                    each->key->text, valid);
        if (each->value->kind != TREE_REMOVED)
            load_one(self, each);
    }

    rpc_buffer times = {0};
    const rpc_method *method;
    for (size_t i = 0; (method = role_method(group->role, i)); i++) {
        const tree_entry *stated = tree_find(map, method->name);
        if (!stated || stated->value->kind == TREE_REMOVED)
            stated = others;
        if (!stated || stated->value->kind == TREE_REMOVED)
            continue;
        service_time time = load_one(self, stated);
        time.method = method;
        rpc_buffer_append(&times, self->heap, &time, sizeof time);
    }
    group->service_times = (const void *)times.bytes;
    group->service_time_count = times.size / sizeof(service_time);
}
