#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "scenarios/engine/load/loader.h"

#define DAY_NS (24 * RPC_HOUR)
#define LONGEST_NS (3650 * DAY_NS)
#define MOST_BYTES (INT64_C(1) << 40)
#define LARGEST_FACTOR 1000000
#define MOST_BYTES_PER_S INT64_C(1000000000000)

enum {
    MOST_DIGITS = 22, /* so that digits times the largest unit fit in 128 bits */
};

__extension__ typedef __int128 wide;

/* digits / divisor, exactly. */
typedef struct decimal {
    wide digits;
    wide divisor;
    bool negative;
    const char *rest; /* what follows, after any spaces */
} decimal;

typedef struct unit {
    const char *name;
    int64_t size;
} unit;

static bool is_digit(char letter)
{
    return isdigit((unsigned char)letter);
}

static _Noreturn void refuse_form(loader *self, const tree *at, const char *text,
                                  const char *wanted)
{
    const char *advice = strchr(text, ',') ? "; write numbers without a comma" : "";
    load_refuse(self, at, "`%.80s` is not %s%s", text, wanted, advice);
}

static decimal read_decimal(loader *self, const tree *at, const char *text, const char *wanted)
{
    decimal number = {.divisor = 1, .negative = *text == '-'};
    const char *next = text + (*text == '-' || *text == '+');
    int digit_count = 0;
    for (bool in_fraction = false;; next++) {
        if (is_digit(*next)) {
            if (++digit_count > MOST_DIGITS)
                load_refuse(self, at, "`%.80s` has too many digits", text);
            number.digits = number.digits * 10 + (*next - '0');
            number.divisor *= in_fraction ? 10 : 1;
        } else if (*next == '.' && !in_fraction && is_digit(next[1])) {
            in_fraction = true;
        } else if (*next != '_' || !digit_count || !is_digit(next[1])) {
            break;
        }
    }
    number.rest = load_skip_spaces(next);
    if (!digit_count || is_digit(*number.rest) || (*number.rest && strchr(",.:", *number.rest)))
        refuse_form(self, at, text, wanted);
    return number;
}

static decimal read_unsigned(loader *self, const tree *at, const char *text, const char *wanted)
{
    decimal number = read_decimal(self, at, text, wanted);
    if (number.negative)
        load_refuse(self, at, "`%.80s` cannot be negative", text);
    return number;
}

/* The number times `size`, which must come out whole. */
static wide scale(loader *self, const tree *at, const char *text, decimal number, int64_t size,
                  const char *otherwise)
{
    if (number.digits * size % number.divisor)
        load_refuse(self, at, "`%.80s` is %s", text, otherwise);
    return number.digits * size / number.divisor;
}

static int64_t time_unit_ns(loader *self, const tree *at, const char *name)
{
    static const char *const usual[] = {"ns", "us", "ms", "s", "m", "h", "d"};
    static const unit units[] = {
        {"ns", 1},
        {"nsec", 1},
        {"nanosecond", 1},
        {"nanos", 1},
        {"us", RPC_US},
        {"\xc2\xb5s", RPC_US},
        {"\xce\xbcs", RPC_US},
        {"usec", RPC_US},
        {"microsecond", RPC_US},
        {"micros", RPC_US},
        {"ms", RPC_MS},
        {"msec", RPC_MS},
        {"millisecond", RPC_MS},
        {"millis", RPC_MS},
        {"s", RPC_SECOND},
        {"sec", RPC_SECOND},
        {"second", RPC_SECOND},
        {"m", RPC_MINUTE},
        {"min", RPC_MINUTE},
        {"minute", RPC_MINUTE},
        {"h", RPC_HOUR},
        {"hr", RPC_HOUR},
        {"hour", RPC_HOUR},
        {"d", DAY_NS},
        {"day", DAY_NS},
    };
    for (size_t i = 0; i < RPC_COUNT(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncasecmp(name, units[i].name, length) != 0)
            continue;
        bool has_plural = length > 1 && units[i].name[length - 1] != 's';
        if (!name[length] || (has_plural && strcasecmp(name + length, "s") == 0))
            return units[i].size;
    }
    load_refuse_name(self, at, "unit", name, NAME_LIST(usual));
}

/* One part or several, as in 1m30s. */
int64_t parse_time_ns(loader *self, const tree *at, const char *text, bool may_be_negative)
{
    const char *wanted = "a time, such as 30s or 0.25ms";
    if (*text == '-' && !may_be_negative)
        load_refuse(self, at, "`%.80s` cannot be negative", text);
    wide total_ns = 0;
    const char *next = text;
    do {
        decimal part = read_decimal(self, at, next, wanted);
        if (!*part.rest)
            load_refuse(self, at, "the time `%.80s` needs a unit: ns, us, ms, s, m, h or d", text);
        size_t length = strcspn(part.rest, "0123456789");
        int64_t unit_ns = time_unit_ns(self, at, load_trim(self, part.rest, length));
        total_ns += scale(self, at, text, part, unit_ns, "finer than a nanosecond");
        if (total_ns > LONGEST_NS)
            load_refuse(self, at, "`%.80s` is longer than the limit of 10 years (3650d)", text);
        next = part.rest + length;
    } while (*next);
    return (int64_t)(*text == '-' ? -total_ns : total_ns);
}

const char *format_time(loader *self, int64_t time_ns)
{
    char *text = rpc_format(self->heap, "%lld.%09llds", (long long)(time_ns / RPC_SECOND),
                            (long long)(time_ns % RPC_SECOND));
    char *end = text + strlen(text) - 1;
    while (end[-1] == '0')
        end--;
    memcpy(end - (end[-1] == '.'), "s", sizeof "s");
    return text;
}

int64_t load_time_ns(loader *self, const tree_entry *entry)
{
    return parse_time_ns(self, entry->value, load_text(self, entry), false);
}

int64_t load_positive_time_ns(loader *self, const tree_entry *entry)
{
    int64_t time_ns = load_time_ns(self, entry);
    if (!time_ns)
        load_refuse(self, entry->value, "`%s` must be longer than 0s", entry->key->text);
    return time_ns;
}

int64_t parse_count(loader *self, const tree *at, const char *text)
{
    const char *wanted = "a count, such as 3, 10k or 2M";
    decimal number = read_unsigned(self, at, text, wanted);
    int64_t size = 1;
    /* A small m is minutes. */
    if (strcmp(number.rest, "M") == 0)
        size = 1000000;
    else if (strcasecmp(number.rest, "k") == 0)
        size = 1000;
    else if (*number.rest)
        refuse_form(self, at, text, wanted);
    /* In many countries 1.000 is a thousand. */
    if (size == 1 && number.divisor == 1000)
        load_refuse(self, at, "`%.80s` is ambiguous; write a count without a point", text);
    wide count = scale(self, at, text, number, size, "not a whole number");
    if (count > INT64_MAX)
        load_refuse(self, at, "`%.80s` is more than %" PRId64, text, INT64_MAX);
    return (int64_t)count;
}

int64_t load_count(loader *self, const tree_entry *entry, int64_t least, int64_t most)
{
    int64_t count = parse_count(self, entry->value, load_text(self, entry));
    if (count < least || count > most)
        load_refuse(self, entry->value, "`%s` must be at %s %" PRId64, entry->key->text,
                    count < least ? "least" : "most", count < least ? least : most);
    return count;
}

double parse_number(loader *self, const tree *at, const char *text)
{
    const char *wanted = "a number without a unit";
    decimal number = read_decimal(self, at, text, wanted);
    if (strcmp(number.rest, "M") == 0 || strcasecmp(number.rest, "k") == 0)
        return (double)parse_count(self, at, text);
    if (*number.rest)
        refuse_form(self, at, text, wanted);
    return (double)(number.negative ? -number.digits : number.digits) / (double)number.divisor;
}

static wide to_ppm(loader *self, const tree *at, const char *text, decimal number, bool percent)
{
    return scale(self, at, text, number, percent ? RPC_PPM / 100 : RPC_PPM,
                 "finer than one part in a million");
}

int64_t parse_percentile_ppm(loader *self, const tree *at, const char *text)
{
    const char *wanted = "a percentile above 0 and up to 100, as in p99.9";
    decimal number = read_unsigned(self, at, text, wanted);
    wide ppm = to_ppm(self, at, text, number, true);
    if (*number.rest || !ppm || ppm > RPC_PPM)
        refuse_form(self, at, text, wanted);
    return (int64_t)ppm;
}

int64_t load_rate_ppm(loader *self, const tree_entry *entry)
{
    const char *wanted = "a rate below 1, such as 0.1 or 10%";
    const char *text = load_text(self, entry);
    decimal number = read_unsigned(self, entry->value, text, wanted);
    bool percent = strcmp(number.rest, "%") == 0;
    wide ppm = to_ppm(self, entry->value, text, number, percent);
    if ((*number.rest && !percent) || ppm > RPC_PPM)
        refuse_form(self, entry->value, text, wanted);
    if (ppm == RPC_PPM)
        load_refuse(self, entry->value, "`%s` is not %s; to lose everything, use `partition`", text,
                    wanted);
    return (int64_t)ppm;
}

int64_t load_mean_gap_ns(loader *self, const tree_entry *entry, uint32_t sharers)
{
    const char *wanted = "a rate above 0, such as 200/s, 0.5/s or 30/m";
    const char *text = load_text(self, entry);
    decimal number = read_unsigned(self, entry->value, text, wanted);
    wide ppm = to_ppm(self, entry->value, text, number, false);
    if (*number.rest != '/' || !ppm)
        refuse_form(self, entry->value, text, wanted);
    const char *per = load_skip_spaces(number.rest + 1);
    if (!*per || strpbrk(per, "0123456789"))
        refuse_form(self, entry->value, text, wanted);
    int64_t unit_ns = parse_time_ns(self, entry->value, rpc_format(self->heap, "1%s", per), false);
    wide gap_ns = (wide)unit_ns * RPC_PPM * sharers / ppm;
    return (int64_t)RPC_MIN(gap_ns, (wide)RPC_NEVER);
}

int64_t load_factor_ppm(loader *self, const tree_entry *entry)
{
    static const char *const times[] = {"", "x", "\xc3\x97"};
    const char *wanted = "a factor above 0 and up to 1000000, such as 10 or 2.5x";
    const char *text = load_text(self, entry);
    decimal number = read_unsigned(self, entry->value, text, wanted);
    wide ppm = to_ppm(self, entry->value, text, number, false);
    if (!names_have(NAME_LIST(times), number.rest) || !ppm || ppm > LARGEST_FACTOR * RPC_PPM)
        refuse_form(self, entry->value, text, wanted);
    return (int64_t)ppm;
}

/* 1 for bits and 8 for bytes. Only here does the case of a letter matter. */
static int bits_in_unit(loader *self, const tree *at, const char *text, const char *name)
{
    static const char *const bits[] = {"bit/s", "bits/s", "bit", "bit/sec", "bits/sec"};
    static const char *const bytes[] = {"byte/s", "bytes/s", "byte/sec", "bytes/sec"};
    static const char *const short_forms[] = {"b/s", "b/sec", "bps"};
    if (names_have(NAME_LIST(bits), name) || strcmp(name, "bps") == 0)
        return 1;
    if (names_have(NAME_LIST(bytes), name))
        return 8;
    if (!names_have(NAME_LIST(short_forms), name))
        return 0;
    if (strncmp(name, "B/", 2) != 0)
        load_refuse(self, at, "`%.80s` could be bits or bytes; write it like 10Mbit/s or 10MB/s",
                    text);
    return 8;
}

static const unit *prefix_of(const char *name)
{
    static const unit prefixes[] = {{"Ki", 1 << 10}, {"Mi", 1 << 20}, {"Gi", 1 << 30},
                                    {"k", 1000},     {"M", 1000000},  {"G", 1000000000},
                                    {"", 1}};
    const unit *prefix = prefixes;
    while (strncasecmp(name, prefix->name, strlen(prefix->name)) != 0)
        prefix++;
    return prefix;
}

/* A prefix alone is refused: Hadoop reads `1m` as 1 MiB, and most people as 1 MB. */
int64_t load_size_bytes(loader *self, const tree_entry *entry)
{
    static const char *const bytes[] = {"B", "byte", "bytes"};
    const char *wanted = "a size, such as 512, 100kB or 64MiB";
    const char *text = load_text(self, entry);
    decimal number = read_unsigned(self, entry->value, text, wanted);
    const unit *prefix = prefix_of(number.rest);
    if (*number.rest && !names_have(NAME_LIST(bytes), number.rest + strlen(prefix->name)))
        refuse_form(self, entry->value, text, wanted);
    wide size =
        scale(self, entry->value, text, number, prefix->size, "not a whole number of bytes");
    if (size > MOST_BYTES)
        load_refuse(self, entry->value, "`%s` must be at most 1024GiB", entry->key->text);
    return (int64_t)size;
}

int64_t load_bytes_per_s(loader *self, const tree_entry *entry)
{
    const char *wanted = "a bandwidth, such as 100kB/s, 1MiB/s or 10Mbit/s";
    const char *text = load_text(self, entry);
    decimal number = read_unsigned(self, entry->value, text, wanted);
    const unit *prefix = prefix_of(number.rest);
    int bits = bits_in_unit(self, entry->value, text, number.rest + strlen(prefix->name));
    if (!bits)
        refuse_form(self, entry->value, text, wanted);
    wide bytes_per_s = number.digits * prefix->size * bits / (8 * number.divisor);
    if (bytes_per_s < 1 || bytes_per_s > MOST_BYTES_PER_S)
        load_refuse(self, entry->value, "`%s` must be from 1B/s to 1000GB/s", entry->key->text);
    return (int64_t)bytes_per_s;
}
