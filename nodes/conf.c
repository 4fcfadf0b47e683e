/* Values follow org.apache.hadoop.conf.Configuration, except that a bad one is always refused,
 * where Hadoop would sometimes fall back to the default. */
#include "nodes/conf.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Sites write Long.MAX_VALUE for "never". No run outlasts this, and its multiples still fit. */
#define LONGEST_NS (3650 * 24 * RPC_HOUR)

typedef enum key_type {
    TYPE_BOOL,
    TYPE_PORT_BOOL,
    TYPE_COUNT,
    TYPE_BYTES,
    TYPE_FRACTION,
    TYPE_CHECKSUM,
    TYPE_NAME,
    TYPE_MS,
    TYPE_MINUTES,
    TYPE_SUFFIX_SECONDS,
    TYPE_SUFFIX_MS,
    TYPE_RETRY_SPEC,
    TYPE_FENCING,
} key_type;

typedef struct key_row {
    const char *name;
    const char *fallback;
    int64_t least;
    key_type type;
} key_row;

static const key_row rows[CONF_KEY_COUNT] = {
#define KEY(id, name, type, fallback, least) {name, fallback, least, TYPE_##type},
#include "nodes/conf_keys.def"
#undef KEY
};

/* The list is shared with copies, so it only ever grows at its head, where the latest wins. */
typedef struct port_value {
    const struct port_value *next;
    const char *name;
    conf_key key;
    uint16_t port;
    bool value;
} port_value;

struct conf {
    int64_t numbers[CONF_KEY_COUNT];
    const char *texts[CONF_KEY_COUNT]; /* NULL while unset; the row's own for a default */
    rpc_heap *heap;
    const port_value *port_values;
    const rpc_retry_step *retry_steps;
    size_t retry_step_count;
    const conf_fence *fences;
    size_t fence_count;
};

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return text;
}

/* Returns what follows the number, or NULL if there is none that fits in 64 bits. */
static const char *read_integer(const char *text, bool allow_hex, int64_t *number)
{
    bool hex = allow_hex && strncasecmp(text + (*text == '-'), "0x", 2) == 0;
    char *end;
    errno = 0;
    *number = strtoll(text, &end, hex ? 16 : 10);
    return end == text || errno ? NULL : end;
}

static bool is_integer(const char *text, bool allow_hex, int64_t *number)
{
    const char *rest = read_integer(text, allow_hex, number);
    return rest && !*rest;
}

static bool refuse(const key_row *row, const char *wanted, const char *text, rpc_problem *problem)
{
    return rpc_fail(problem, RPC_EXIT_INPUT, "%s takes %s, not `%s`", row->name, wanted, text);
}

static bool check_least(const key_row *row, int64_t number, const char *unit, const char *text,
                        rpc_problem *problem)
{
    return number >= row->least ||
           rpc_fail(problem, RPC_EXIT_INPUT, "%s must be at least %" PRId64 "%s, not `%s`",
                    row->name, row->least, unit, text);
}

static int64_t to_ns(int64_t number, int64_t unit_ns)
{
    return number > LONGEST_NS / unit_ns ? LONGEST_NS : number * unit_ns;
}

static bool parse_bool(const key_row *row, const char *text, int64_t *number, rpc_problem *problem)
{
    *number = strcasecmp(text, "true") == 0;
    return *number || strcasecmp(text, "false") == 0 || refuse(row, "true or false", text, problem);
}

static bool parse_count(const key_row *row, const char *text, int64_t *number, rpc_problem *problem)
{
    if (!is_integer(text, true, number) || *number > INT32_MAX)
        return refuse(row, "a whole number up to 2147483647", text, problem);
    return check_least(row, *number, "", text, problem);
}

/* Configuration.getLongBytes. */
static bool parse_bytes(const key_row *row, const char *text, int64_t *number, rpc_problem *problem)
{
    static const char *const suffixes[] = {"", "k", "m", "g", "t", "p", "e"};
    const char *suffix = read_integer(text, false, number);
    for (size_t i = 0; suffix && i < RPC_COUNT(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0 &&
            !__builtin_mul_overflow(*number, INT64_C(1) << (10 * i), number))
            return check_least(row, *number, "", text, problem);
    return refuse(row, "whole bytes, or a whole number with k, m, g, t, p or e", text, problem);
}

static bool parse_fraction(const key_row *row, const char *text, int64_t *number,
                           rpc_problem *problem)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || (*end && (end[1] || !strchr("fFdD", *end))) ||
        !(value >= -RPC_PPM && value <= RPC_PPM))
        return refuse(row, "a number such as 0.999", text, problem);
    *number = (int64_t)(RPC_MAX(value, 0) * RPC_PPM + 0.5);
    return true;
}

static bool parse_checksum(const key_row *row, const char *text, int64_t *number,
                           rpc_problem *problem)
{
    static const char *const names[] = {"NULL", "CRC32", "CRC32C"};
    for (*number = 0; *number < (int64_t)RPC_COUNT(names); ++*number)
        if (strcasecmp(text, names[*number]) == 0)
            return true;
    return refuse(row, "NULL, CRC32 or CRC32C", text, problem);
}

static bool parse_plain_time(const key_row *row, const char *text, int64_t *number,
                             rpc_problem *problem)
{
    bool minutes = row->type == TYPE_MINUTES;
    if (!is_integer(text, true, number))
        return refuse(row,
                      minutes ? "a whole number of minutes, without a unit"
                              : "a whole number of milliseconds, without a unit",
                      text, problem);
    if (!check_least(row, *number, "", text, problem))
        return false;
    *number = to_ns(*number, minutes ? RPC_MINUTE : RPC_MS);
    return true;
}

static bool parse_suffixed_time(const key_row *row, const char *text, int64_t *number,
                                rpc_problem *problem)
{
    static const struct {
        const char *suffix;
        int64_t ns;
    } units[] = {{"ns", 1},         {"us", RPC_US},  {"ms", RPC_MS},      {"s", RPC_SECOND},
                 {"m", RPC_MINUTE}, {"h", RPC_HOUR}, {"d", 24 * RPC_HOUR}};
    bool is_in_ms = row->type == TYPE_SUFFIX_MS;
    const char *suffix = read_integer(text, false, number);
    if (suffix && !*suffix)
        suffix = is_in_ms ? "ms" : "s";
    for (size_t i = 0; suffix && i < RPC_COUNT(units); i++) {
        if (strcasecmp(suffix, units[i].suffix) != 0)
            continue;
        int64_t ms = *number < 0 ? -1 : to_ns(*number, units[i].ns) / RPC_MS;
        *number = ms * RPC_MS;
        return check_least(row, ms, " ms", text, problem);
    }
    return refuse(row,
                  is_in_ms ? "whole milliseconds, or a whole number with ns, us, ms, s, m, h or d"
                           : "whole seconds, or a whole number with ns, us, ms, s, m, h or d",
                  text, problem);
}

static bool is_positive_int(char *field, int64_t *number)
{
    return field && is_integer(trim(field), false, number) && *number > 0 && *number <= INT32_MAX;
}

/* RetryPolicies.MultipleLinearRandomRetry.parseCommaSeparatedString. */
static bool parse_retry_spec(conf *settings, const key_row *row, const char *text,
                             rpc_problem *problem)
{
    rpc_buffer steps = {0};
    char *rest = rpc_copy_text(settings->heap, text);
    do {
        rpc_retry_step step;
        int64_t sleep_ms;
        if (!is_positive_int(strsep(&rest, ","), &sleep_ms) ||
            !is_positive_int(strsep(&rest, ","), &step.count))
            return refuse(row, "pairs of milliseconds and a count, such as 10000,6,60000,10", text,
                          problem);
        step.sleep_ns = sleep_ms * RPC_MS;
        rpc_buffer_append(&steps, settings->heap, &step, sizeof step);
    } while (rest && *rest);
    settings->retry_steps = (const void *)steps.bytes;
    settings->retry_step_count = steps.size / sizeof(rpc_retry_step);
    return true;
}

static bool find_fence(const char *name, conf_fence *fence)
{
    static const struct {
        const char *name;
        conf_fence fence;
    } known[] = {
        {"sshfence", CONF_FENCE_SSH},
        {"shell", CONF_FENCE_SUCCEED},
        {"powershell", CONF_FENCE_SUCCEED},
        {"org.apache.hadoop.ha.SshFenceByTcpPort", CONF_FENCE_SSH},
        {"org.apache.hadoop.ha.ShellCommandFencer", CONF_FENCE_SUCCEED},
        {"org.apache.hadoop.ha.PowerShellFencer", CONF_FENCE_SUCCEED},
    };
    for (size_t i = 0; i < RPC_COUNT(known); i++) {
        *fence = known[i].fence;
        if (strcasecmp(name, known[i].name) == 0)
            return true;
    }
    return false;
}

/* NodeFencer.parseMethods. Arguments may hold secrets, so `*text` is replaced by the names. */
static bool parse_fencing(conf *settings, const key_row *row, const char **text,
                          rpc_problem *problem)
{
    rpc_buffer fences = {0};
    rpc_buffer names = {0};
    for (char *rest = rpc_copy_text(settings->heap, *text); rest;) {
        char *line = strsep(&rest, "\n");
        char *argument = trim(strsep(&line, "#"));
        if (!*argument)
            continue;
        const char *name = trim(strsep(&argument, "("));
        conf_fence fence;
        if (!find_fence(name, &fence))
            return refuse(row, "sshfence, shell or powershell, one on each line", name, problem);
        if (argument && (!*argument || argument[strlen(argument) - 1] != ')'))
            return rpc_fail(problem, RPC_EXIT_INPUT, "%s: the line of `%s(` must end with `)`",
                            row->name, name);
        rpc_buffer_append(&fences, settings->heap, &fence, sizeof fence);
        rpc_buffer_append(&names, settings->heap, name, strlen(name));
        rpc_buffer_append(&names, settings->heap, "\n", 1);
    }
    if (!names.size)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s names no fencing method", row->name);
    names.bytes[names.size - 1] = '\0';
    *text = (const char *)names.bytes;
    settings->fences = (const void *)fences.bytes;
    settings->fence_count = fences.size / sizeof(conf_fence);
    return true;
}

/* A refused value leaves the earlier one in place. */
static bool store(conf *settings, conf_key key, const char *text, rpc_problem *problem)
{
    const key_row *row = &rows[key];
    int64_t number = 0;
    bool parsed = false;
    switch (row->type) {
    case TYPE_BOOL:
    case TYPE_PORT_BOOL:
        parsed = parse_bool(row, text, &number, problem);
        break;
    case TYPE_COUNT:
        parsed = parse_count(row, text, &number, problem);
        break;
    case TYPE_FRACTION:
        parsed = parse_fraction(row, text, &number, problem);
        break;
    case TYPE_BYTES:
        parsed = parse_bytes(row, text, &number, problem);
        break;
    case TYPE_CHECKSUM:
        parsed = parse_checksum(row, text, &number, problem);
        break;
    case TYPE_NAME:
        parsed = *text || refuse(row, "a name", text, problem);
        break;
    case TYPE_MS:
    case TYPE_MINUTES:
        parsed = parse_plain_time(row, text, &number, problem);
        break;
    case TYPE_SUFFIX_SECONDS:
    case TYPE_SUFFIX_MS:
        parsed = parse_suffixed_time(row, text, &number, problem);
        break;
    case TYPE_RETRY_SPEC:
        parsed = parse_retry_spec(settings, row, text, problem);
        break;
    case TYPE_FENCING:
        parsed = parse_fencing(settings, row, &text, problem);
        break;
    }
    if (parsed) {
        settings->numbers[key] = number;
        settings->texts[key] = text;
    }
    return parsed;
}

static bool store_for_port(conf *settings, conf_key key, uint16_t port, const char *text,
                           rpc_problem *problem)
{
    key_row row = rows[key];
    row.name = rpc_format(settings->heap, "ipc.%u.%s", port, row.name + strlen("ipc."));
    int64_t number;
    if (!parse_bool(&row, text, &number, problem))
        return false;
    port_value *added = RPC_NEW(settings->heap, port_value);
    *added = (port_value){settings->port_values, row.name, key, port, number};
    settings->port_values = added;
    return true;
}

/* The port if `name` is `ipc.<port>.REST` for the row's `ipc.REST`, and otherwise 0. */
static uint16_t port_in_name(const key_row *row, const char *name)
{
    if (row->type != TYPE_PORT_BOOL || strncasecmp(name, "ipc.", strlen("ipc.")) != 0)
        return 0;
    int64_t port;
    const char *rest = read_integer(name + strlen("ipc."), false, &port);
    if (!rest || port < 1 || port > UINT16_MAX || strcasecmp(rest, strchr(row->name, '.')) != 0)
        return 0;
    return (uint16_t)port;
}

conf *conf_create(rpc_heap *heap, const conf *base)
{
    conf *settings = base ? rpc_copy(heap, base, sizeof *base) : RPC_NEW(heap, conf);
    settings->heap = heap;
    for (conf_key key = 0; !base && key < CONF_KEY_COUNT; key++) {
        if (!rows[key].fallback)
            continue;
        rpc_problem problem;
        bool default_is_valid = store(settings, key, rows[key].fallback, &problem);
        assert(default_is_valid);
        settings->texts[key] = rows[key].fallback;
    }
    return settings;
}

conf_outcome conf_set(conf *settings, const char *name, const char *value, rpc_problem *problem)
{
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++) {
        uint16_t port = port_in_name(&rows[key], name);
        if (!port && strcasecmp(name, rows[key].name) != 0)
            continue;
        const char *text = trim(rpc_copy_text(settings->heap, value));
        bool stored = port ? store_for_port(settings, key, port, text, problem)
                           : store(settings, key, text, problem);
        return stored ? CONF_SET : CONF_REFUSED;
    }
    return CONF_IGNORED;
}

int64_t conf_get(const conf *settings, conf_key key)
{
    return settings->numbers[key];
}

int64_t conf_get_or(const conf *settings, conf_key key, int64_t fallback)
{
    return settings->texts[key] ? settings->numbers[key] : fallback;
}

const char *conf_text(const conf *settings, conf_key key)
{
    return settings->texts[key];
}

static const port_value *find_port_value(const conf *settings, conf_key key, uint16_t port)
{
    const port_value *found = settings->port_values;
    while (found && (found->key != key || found->port != port))
        found = found->next;
    return found;
}

int64_t conf_get_for_port(const conf *settings, conf_key key, uint16_t port)
{
    const port_value *found = find_port_value(settings, key, port);
    return found ? found->value : settings->numbers[key];
}

size_t conf_retry_spec(const conf *settings, const rpc_retry_step **steps)
{
    *steps = settings->retry_steps;
    return settings->retry_step_count;
}

size_t conf_fencing(const conf *settings, const conf_fence **methods)
{
    *methods = settings->fences;
    return settings->fence_count;
}

const char *conf_key_name(conf_key key)
{
    return rows[key].name;
}

void conf_each(const conf *settings, conf_visitor *visit, void *context)
{
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++) {
        const char *text = settings->texts[key];
        if (text)
            visit(context, rows[key].name, text, text == rows[key].fallback);
        for (const port_value *each = settings->port_values; each; each = each->next)
            if (each->key == key && find_port_value(settings, key, each->port) == each)
                visit(context, each->name, each->value ? "true" : "false", false);
    }
}
