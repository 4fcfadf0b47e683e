#include "nodes/security/short_name.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

/* RULE:[COUNT:FORMAT](MATCH)s/FROM/TO/g/L, of which all that follows the brackets is optional. */
#define RULE_SYNTAX                                                                                \
    "^(DEFAULT|RULE:\\[([0-9]):([^]]*)\\](\\(([^)]*)\\))?(s/([^/]*)/([^/]*)/(g)?)?)/?(L)?"
#define BLANKS " \t\r\n"

enum {
    RULE_COUNT = 2, /* absent from DEFAULT */
    RULE_FORMAT,
    RULE_MATCH = 5,
    RULE_FROM = 7,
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

static char *ended(rpc_arena *arena, rpc_buffer *text, const char *rest)
{
    rpc_buffer_append(text, &arena->overflow, rest, strlen(rest) + 1);
    return (char *)text->bytes;
}

/* Sites quote their realms with \Q...\E, which POSIX would read as two letters. */
static bool compile(rpc_arena *arena, const char *pattern, regex_t *compiled)
{
    rpc_buffer posix = {0};
    for (bool is_quoting = false; *pattern; pattern++) {
        int escaped = *pattern == '\\' ? (unsigned char)pattern[1] : 0;
        const char *piece = pattern;
        size_t size = 1;
        if (escaped == (is_quoting ? 'E' : 'Q')) {
            is_quoting = !is_quoting;
            pattern++;
            continue;
        }
        if (is_quoting && strchr("\\^$.|?*+()[]{}", *pattern)) {
            rpc_buffer_append(&posix, &arena->overflow, "\\", 1);
        } else if (escaped) {
            piece = escaped == 'd' ? "[0-9]" : pattern;
            size = escaped == 'd' ? strlen(piece) : 2;
            pattern++;
        }
        rpc_buffer_append(&posix, &arena->overflow, piece, size);
    }
    return regcomp(compiled, ended(arena, &posix, ""), REG_EXTENDED) == 0;
}

static bool find(rpc_arena *arena, const char *pattern, const char *text, int flags, parts *found)
{
    regex_t compiled;
    regmatch_t spans[MOST_PARTS];
    if (!compile(arena, pattern, &compiled))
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

/* Moves `rules` past any blanks, and past the rule that it finds. */
static bool take_rule(rpc_arena *arena, const char **rules, parts *rule)
{
    *rules += strspn(*rules, BLANKS);
    *rule = (parts){.end = strlen("DEFAULT")};
    /* Every scenario has the default, so that needs no pattern compiled. */
    if (!**rules || (strcmp(*rules, "DEFAULT") != 0 && !find(arena, RULE_SYNTAX, *rules, 0, rule)))
        return false;
    *rules += rule->end;
    return true;
}

static bool is_sound(rpc_arena *arena, const char *pattern)
{
    regex_t compiled;
    if (!pattern)
        return true;
    if (!compile(arena, pattern, &compiled))
        return false;
    regfree(&compiled);
    return true;
}

const char *short_name_bad_rule(rpc_arena *arena, const char *rules)
{
    for (parts rule; take_rule(arena, &rules, &rule);)
        if (!is_sound(arena, rule.of[RULE_MATCH]) || !is_sound(arena, rule.of[RULE_FROM]))
            return rule.of[0];
    return *rules ? rpc_arena_format(arena, "%.*s", (int)strcspn(rules, BLANKS), rules) : NULL;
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
    for (parts rule; !result && take_rule(arena, &rules, &rule);)
        if (rule.of[RULE_COUNT])
            result = apply(arena, &rule, &name);
        else if (!default_realm || (realm && strcmp(realm, default_realm) == 0))
            result = first;
    return result && !strpbrk(result, "/@") ? result : NULL;
}
