#include "nodes/client/audit/line.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* Where `pattern` has a 0, `text` must have a digit; where it has a `.`, anything. */
static bool matches(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (!*text || (*pattern == '0' ? !isdigit((unsigned char)*text)
                                       : *pattern != '.' && *pattern != *text))
            return false;
    return true;
}

static int number_at(const char *text, size_t digits)
{
    int value = 0;
    while (digits--)
        value = value * 10 + (*text++ - '0');
    return value;
}

/* The first time of the form 2024-05-17 09:30:00,125, with or without the milliseconds. */
static bool parse_time(const char *text, int64_t *time_ms)
{
    while (*text && !matches(text, "0000.00.00"))
        text++;
    if (!*text || !text[10])
        return false;
    const char *clock = text + 11 + strspn(text + 11, " \t");
    if (!matches(clock, "00:00:00"))
        return false;
    struct tm utc = {.tm_year = number_at(text, 4) - 1900,
                     .tm_mon = number_at(text + 5, 2) - 1,
                     .tm_mday = number_at(text + 8, 2),
                     .tm_hour = number_at(clock, 2),
                     .tm_min = number_at(clock + 3, 2),
                     .tm_sec = number_at(clock + 6, 2)};
    if (utc.tm_mon < 0 || utc.tm_mon > 11 || utc.tm_mday < 1 || utc.tm_mday > 31 ||
        utc.tm_hour > 23 || utc.tm_min > 59 || utc.tm_sec > 60)
        return false;
    *time_ms =
        (int64_t)timegm(&utc) * 1000 + (matches(clock + 8, ".000") ? number_at(clock + 9, 3) : 0);
    return true;
}

/* Ends the text before the next field `key`, and gives that field's value; or NULL. Tabs part the
 * fields, unless an editor or a terminal has made spaces of them. `key` starts with a tab. */
static char *cut_at_field(char *text, const char *key)
{
    if (!text)
        return NULL;
    char *found = strstr(text, key);
    for (char *space = text; !found && (space = strchr(space, ' ')); space++)
        if (matches(space + 1, key + 1))
            found = space;
    if (!found)
        return NULL;
    char *value = found + strlen(key);
    while (found > text && isblank((unsigned char)found[-1]))
        found--;
    *found = '\0';
    return value;
}

/* The UTF-16 unit of a \uXXXX at `text`, or 0. */
static uint32_t escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return 0;
    uint32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = tolower((unsigned char)text[i]);
        if (!isxdigit(digit))
            return 0;
        unit = unit * 16 + (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return unit;
}

static char *put_utf8(char *out, uint32_t code)
{
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* Hadoop 3 writes paths as Java's string literals do; older versions write them as they are. */
static void unescape(char *text)
{
    static const char letters[] = "btnfr\"\\", meanings[] = "\b\t\n\f\r\"\\";
    char *out = text = strchrnul(text, '\\');
    while (*text) {
        uint32_t code = escaped_unit(text);
        const char *letter = text[0] == '\\' && text[1] ? strchr(letters, text[1]) : NULL;
        if (code) {
            text += 6;
            uint32_t low = escaped_unit(text);
            if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
                text += 6;
            }
            out = put_utf8(out, code);
        } else if (letter) {
            *out++ = meanings[letter - letters];
            text += 2;
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}

/* Such as "hive/host@REALM (auth:PROXY) via hue (auth:KERBEROS)". */
static const char *effective_user(char *ugi)
{
    char *end = strchrnul(ugi, '(');
    while (end > ugi && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    ugi[strcspn(ugi, "/@")] = '\0';
    return ugi;
}

/* Such as "rename (options=[OVERWRITE])". */
static bool parse_command(char *text, audit_record *record)
{
    char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    record->has_options = strstr(end, "options=");
    record->overwrites = strstr(end, "OVERWRITE");
    record->to_trash = strstr(end, "TO_TRASH");
    record->command = text;
    *end = '\0';
    return end > text && end - text <= AUDIT_MOST_COMMAND_BYTES;
}

/* Such as "alice:staff:rwxr-xr-t". */
static void parse_status(char *text, audit_record *record)
{
    text[strcspn(text, "\t")] = '\0';
    char *group = strchr(text, ':');
    char *bits = group ? strchr(group + 1, ':') : NULL;
    if (!bits || group == text || bits == group + 1 || strspn(bits + 1, "rwxtT-") < 9)
        return;
    *group++ = *bits++ = '\0';
    record->owner = text;
    record->group = group;
    for (size_t i = 0; i < 9; i++)
        record->mode = record->mode << 1 | (bits[i] != '-' && bits[i] != 'T');
    record->mode |= bits[8] == 't' || bits[8] == 'T' ? 01000 : 0;
}

bool audit_parse_line(char *line, audit_record *record)
{
    char *ugi = cut_at_field(line, "\tugi=");
    char *address = cut_at_field(ugi, "\tip=");
    char *command = cut_at_field(address, "\tcmd=");
    char *source = cut_at_field(command, "\tsrc=");
    char *destination = cut_at_field(source, "\tdst=");
    char *status = cut_at_field(destination, "\tperm=");
    *record = (audit_record){.address = address, .source = source, .destination = destination};
    if (!status || !parse_time(line, &record->time_ms) || !parse_command(command, record))
        return false;
    /* Hadoop 1 logs only what it allows, and has no such field. */
    const char *allowed = strstr(line, "allowed=");
    record->allowed = !allowed || strcasecmp(allowed, "allowed=true") == 0;
    if (allowed && !record->allowed && strcasecmp(allowed, "allowed=false") != 0)
        return false;
    record->user = effective_user(ugi);
    unescape(source);
    unescape(destination);
    parse_status(status, record);
    return *record->user != '\0';
}
