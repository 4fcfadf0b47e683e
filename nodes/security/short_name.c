#include "nodes/security/short_name.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

/* RULE:[COUNT:FORMAT](MATCH)s/FROM/TO/g/L, of which all that follows the brackets is optional. */
#define RULE_SYNTAX "^RULE:\\[([0-9]):([^]]*)\\](\\(([^)]*)\\))?(s/([^/]*)/([^/]*)/(g)?)?/?(L)?"

enum {
    RULE_COUNT = 1,
    RULE_FORMAT,
    RULE_MATCH = 4,
    RULE_FROM = 6,
    RULE_TO,
    RULE_GLOBAL,
    RULE_LOWER,
    MOST_PARTS
};

/* What `$0` to `$9` stand for; NULL for a part that is absent. */
typedef struct parts {
    const char *of[MOST_PARTS];
    size_t start, end; /* of the whole match */
} parts;

static bool find(rpc_arena *arena, const char *pattern, const char *text, int flags, parts *found)
{
    regex_t compiled;
    regmatch_t spans[MOST_PARTS];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return false;
    bool matches = regexec(&compiled, text, MOST_PARTS, spans, flags) == 0;
    regfree(&compiled);
    if (!matches)
        return false;
    *found = (parts){.start = (size_t)spans[0].rm_so, .end = (size_t)spans[0].rm_eo};
    for (size_t i = 0; i < MOST_PARTS; i++)
        if (spans[i].rm_so >= 0)
            found->of[i] = rpc_arena_format(arena, "%.*s", (int)(spans[i].rm_eo - spans[i].rm_so),
                                            text + spans[i].rm_so);
    return true;
}

static void append_expanded(rpc_arena *arena, rpc_buffer *text, const char *format,
                            const parts *values)
{
    for (; *format; format++) {
        bool is_reference = *format == '$' && isdigit((unsigned char)format[1]);
        const char *value = is_reference ? values->of[*++format - '0'] : format;
        if (value)
            rpc_buffer_append(text, &arena->overflow, value, is_reference ? strlen(value) : 1);
    }
}

static char *ended(rpc_arena *arena, rpc_buffer *text, const char *rest)
{
    rpc_buffer_append(text, &arena->overflow, rest, strlen(rest) + 1);
    return (char *)text->bytes;
}

static char *substitute(rpc_arena *arena, const char *name, const parts *rule)
{
    rpc_buffer text = {0};
    parts found;
    for (int flags = 0;
         rule->of[RULE_FROM] && find(arena, rule->of[RULE_FROM], name, flags, &found);
         flags = REG_NOTBOL) {
        rpc_buffer_append(&text, &arena->overflow, name, found.start);
        append_expanded(arena, &text, rule->of[RULE_TO], &found);
        name += found.end;
        if (!rule->of[RULE_GLOBAL] || !found.end)
            break;
    }
    return ended(arena, &text, name);
}

/* `name` has the realm as `$0`, and then the components. */
static const char *apply(rpc_arena *arena, const parts *rule, const parts *name)
{
    if (*rule->of[RULE_COUNT] != (name->of[2] ? '2' : '1'))
        return NULL;
    rpc_buffer text = {0};
    append_expanded(arena, &text, rule->of[RULE_FORMAT], name);
    const char *base = ended(arena, &text, ""), *match = rule->of[RULE_MATCH];
    parts whole;
    if (match && !find(arena, rpc_arena_format(arena, "^(%s)$", match), base, 0, &whole))
        return NULL;
    char *result = substitute(arena, base, rule);
    for (char *letter = result; rule->of[RULE_LOWER] && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return result;
}

const char *short_name_of(rpc_arena *arena, const char *rules, const char *default_realm,
                          const char *principal)
{
    char *realm = rpc_arena_format(arena, "%s", principal);
    char *host = strsep(&realm, "@");
    const char *first = strsep(&host, "/");
    if (!realm && !host)
        return first;
    parts name = {.of = {realm, first, host}};
    const char *result = NULL;
    while (!result && *(rules += strspn(rules, " \t\r\n"))) {
        parts rule;
        if (find(arena, RULE_SYNTAX, rules, 0, &rule)) {
            result = apply(arena, &rule, &name);
            rules += rule.end;
            continue;
        }
        if (strncmp(rules, "DEFAULT", strlen("DEFAULT")) == 0 &&
            (!default_realm || (realm && strcmp(realm, default_realm) == 0)))
            result = first;
        rules += strcspn(rules, " \t\r\n");
    }
    return result && !strpbrk(result, "/@") ? result : NULL;
}
