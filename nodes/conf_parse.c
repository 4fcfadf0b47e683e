/* Values follow org.apache.hadoop.conf.Configuration, except that a bad one is always refused,
 * where Hadoop would sometimes fall back to the default. */
#include "nodes/conf_parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "nodes/security/ip_range.h"
#include "nodes/security/short_name.h"

/* Sites write Long.MAX_VALUE for "never". No run outlasts this, and its multiples still fit. */
#define LONGEST_NS (3650 * 24 * RPC_HOUR)

char *conf_trim(char *text)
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

static bool parse_choice(rpc_heap *heap, const key_row *row, const char *text, int64_t *number,
                         rpc_problem *problem)
{
    const char *wanted = NULL;
    char *rest = rpc_copy_text(heap, row->choices);
    char *copy = rest;
    for (*number = 0; rest; ++*number) {
        char *spellings = strsep(&rest, "|");
        const char *first = spellings;
        while (spellings) {
            if (strcasecmp(text, strsep(&spellings, "=")) == 0) {
                rpc_free(copy);
                return true;
            }
        }
        wanted = wanted ? rpc_format(heap, "%s%s%s", wanted, rest ? ", " : " or ", first) : first;
    }
    return refuse(row, wanted, text, problem);
}

/* NetUtils.createSocketAddr, without the look-up. */
static bool parse_address(const key_row *row, const char *text, int64_t *number,
                          rpc_problem *problem)
{
    const char *scheme_end = strstr(text, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : text;
    const char *colon = host + strcspn(host, "/");
    while (colon > host && *colon != ':' && *colon != ']' && *colon != '}')
        colon--;
    if (*colon != ':')
        return true;
    const char *rest = read_integer(colon + 1, false, number);
    return (rest && (!*rest || *rest == '/') && *number >= 0 && *number <= UINT16_MAX) ||
           refuse(row, "HOST or HOST:PORT, with a port up to 65535", text, problem);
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
    return field && is_integer(conf_trim(field), false, number) && *number > 0 &&
           *number <= INT32_MAX;
}

/* RetryPolicies.MultipleLinearRandomRetry.parseCommaSeparatedString. */
static bool parse_retry_spec(rpc_heap *heap, const key_row *row, const char *text,
                             conf_value *value, rpc_problem *problem)
{
    rpc_buffer steps = {0};
    char *rest = rpc_copy_text(heap, text);
    do {
        rpc_retry_step step;
        int64_t sleep_ms;
        if (!is_positive_int(strsep(&rest, ","), &sleep_ms) ||
            !is_positive_int(strsep(&rest, ","), &step.count))
            return refuse(row, "pairs of milliseconds and a count, such as 10000,6,60000,10", text,
                          problem);
        step.sleep_ns = sleep_ms * RPC_MS;
        rpc_buffer_append(&steps, heap, &step, sizeof step);
    } while (rest && *rest);
    value->items = steps.bytes;
    value->count = steps.size / sizeof(rpc_retry_step);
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

/* NodeFencer.parseMethods. Arguments may hold secrets, so the text is replaced by the names. */
static bool parse_fencing(rpc_heap *heap, const key_row *row, const char *text, conf_value *value,
                          rpc_problem *problem)
{
    rpc_buffer fences = {0};
    rpc_buffer names = {0};
    for (char *rest = rpc_copy_text(heap, text); rest;) {
        char *line = strsep(&rest, "\n");
        char *argument = conf_trim(strsep(&line, "#"));
        if (!*argument)
            continue;
        const char *name = conf_trim(strsep(&argument, "("));
        conf_fence fence;
        if (!find_fence(name, &fence))
            return refuse(row, "sshfence, shell or powershell, one on each line", name, problem);
        if (argument && (!*argument || argument[strlen(argument) - 1] != ')'))
            return rpc_fail(problem, RPC_EXIT_INPUT, "%s: the line of `%s(` must end with `)`",
                            row->name, name);
        rpc_buffer_append(&fences, heap, &fence, sizeof fence);
        rpc_buffer_append(&names, heap, name, strlen(name));
        rpc_buffer_append(&names, heap, "\n", 1);
    }
    if (!names.size)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s names no fencing method", row->name);
    names.bytes[names.size - 1] = '\0';
    value->text = (const char *)names.bytes;
    value->items = fences.bytes;
    value->count = fences.size / sizeof(conf_fence);
    return true;
}

static bool parse_name_rules(const key_row *row, const char *text, rpc_problem *problem)
{
    rpc_arena arena = {0};
    const char *bad = short_name_bad_rule(&arena, text);
    if (bad)
        refuse(row,
               "DEFAULT and rules such as RULE:[2:$1@$0](nn@EX.COM)s/.*/hdfs/, with POSIX patterns",
               bad, problem);
    rpc_arena_reset(&arena);
    return !bad;
}

static bool parse_number(rpc_heap *heap, const key_row *row, const char *text, int64_t *number,
                         rpc_problem *problem)
{
    switch (row->type) {
    case TYPE_BOOL:
        return parse_bool(row, text, number, problem);
    case TYPE_COUNT:
        return parse_count(row, text, number, problem);
    case TYPE_PORT:
        return parse_count(row, text, number, problem) &&
               (*number <= UINT16_MAX || refuse(row, "a port up to 65535", text, problem));
    case TYPE_FRACTION:
        return parse_fraction(row, text, number, problem);
    case TYPE_BYTES:
        return parse_bytes(row, text, number, problem);
    case TYPE_ONE_OF:
        return parse_choice(heap, row, text, number, problem);
    case TYPE_ADDRESS:
        return parse_address(row, text, number, problem);
    case TYPE_MS:
    case TYPE_MINUTES:
        return parse_plain_time(row, text, number, problem);
    case TYPE_SUFFIX_SECONDS:
    case TYPE_SUFFIX_MS:
        return parse_suffixed_time(row, text, number, problem);
    default:
        return *text || refuse(row, "a name", text, problem);
    }
}

size_t conf_split(rpc_heap *heap, const char *text, const char *const **names)
{
    rpc_buffer found = {0};
    for (char *rest = rpc_copy_text(heap, text); rest;) {
        const char *name = conf_trim(strsep(&rest, ",\n"));
        if (*name)
            rpc_buffer_append(&found, heap, (const void *)&name, sizeof name);
    }
    *names = (const char *const *)(const void *)found.bytes;
    return found.size / sizeof **names;
}

static bool parse_list(rpc_heap *heap, const key_row *row, conf_value *value, rpc_problem *problem)
{
    key_row item = *row;
    item.type = row->item_type;
    value->count = conf_split(heap, value->text, &value->names);
    int64_t *numbers = rpc_alloc(heap, value->count * sizeof *numbers);
    value->numbers = numbers;
    for (size_t i = 0; i < value->count; i++) {
        if (!parse_number(heap, &item, value->names[i], &numbers[i], problem))
            return false;
        if (item.type == TYPE_ONE_OF)
            value->number |= INT64_C(1) << numbers[i];
    }
    return true;
}

/* A mistyped address would match nobody, and so would block nobody. */
static bool parse_hosts(rpc_heap *heap, const key_row *row, conf_value *value, rpc_problem *problem)
{
    value->count = conf_split(heap, value->text, &value->names);
    for (size_t i = 0; i < value->count; i++) {
        const char *host = value->names[i];
        bool is_numeric = strchr(host, '.') && !host[strspn(host, "0123456789.* ")];
        if ((is_numeric || strchr(host, '/')) && !ip_range_parse(host, &(ip_range){0}))
            return refuse(row,
                          "names, IPv4 addresses and ranges such as 10.0.0.0/8, between commas",
                          host, problem);
    }
    return true;
}

bool conf_parse(rpc_heap *heap, const key_row *row, const char *text, conf_value *value,
                rpc_problem *problem)
{
    char *copy = rpc_copy_text(heap, text);
    *value = (conf_value){.text = row->type == TYPE_TEXT ? copy : conf_trim(copy)};
    switch (row->type) {
    case TYPE_TEXT:
        return true;
    case TYPE_NAMES:
        value->count = conf_split(heap, value->text, &value->names);
        return true;
    case TYPE_LIST:
        return parse_list(heap, row, value, problem);
    case TYPE_HOSTS:
        return parse_hosts(heap, row, value, problem);
    case TYPE_RETRY_SPEC:
        return parse_retry_spec(heap, row, value->text, value, problem);
    case TYPE_NAME_RULES:
        return parse_name_rules(row, value->text, problem);
    case TYPE_FENCING:
        return parse_fencing(heap, row, value->text, value, problem);
    default:
        return parse_number(heap, row, value->text, &value->number, problem);
    }
}
