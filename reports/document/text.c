#include "reports/document/text.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "reports/report.h"

locale_t text_enter_locale(void)
{
    return uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
}

void text_leave_locale(locale_t previous)
{
    locale_t ours = uselocale(previous);
    if (ours != previous)
        freelocale(ours);
}

/* The size in bytes of the first character. An invalid byte reads as a NUL of size 1. */
static size_t decode(const char *text, wchar_t *character)
{
    mbstate_t state = {0};
    size_t available = strnlen(text, 4);
    size_t size = mbrtowc(character, text, available, &state);
    if (size > 0 && size <= available)
        return size;
    *character = 0;
    return 1;
}

static bool reverses_direction(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *text_clean(rpc_heap *heap, const char *raw)
{
    char *clean = rpc_copy_text(heap, raw ? raw : "");
    char *end = clean;
    while (raw && *raw) {
        wchar_t character;
        size_t size = decode(raw, &character);
        if (iswprint((wint_t)character) && !reverses_direction(character))
            end = mempcpy(end, raw, size);
        else
            *end++ = iswspace((wint_t)character) ? ' ' : '?';
        raw += size;
    }
    *end = '\0';
    return clean;
}

/* Returns the size in bytes of the longest start that fits in `limit`. */
static size_t measure(const char *text, size_t limit, size_t *width)
{
    size_t size = 0;
    for (*width = 0; text[size];) {
        wchar_t character;
        size_t character_size = decode(text + size, &character);
        int columns = wcwidth(character);
        size_t wider = *width + (size_t)RPC_MAX(columns, 0);
        if (wider > limit)
            break;
        *width = wider;
        size += character_size;
    }
    return size;
}

size_t text_width(const char *text)
{
    size_t width;
    measure(text, SIZE_MAX, &width);
    return width;
}

size_t text_fit(const char *text, size_t width)
{
    size_t used;
    return measure(text, width, &used);
}

const char *text_shorten(rpc_heap *heap, const char *text, size_t width)
{
    if (text_width(text) <= width)
        return text;
    return rpc_format(heap, "%.*s...", (int)text_fit(text, width - 3), text);
}

const char *text_short_class(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot[1] ? dot + 1 : name;
}

char *text_count(rpc_heap *heap, int64_t count)
{
    if (count < 1000)
        return rpc_format(heap, "%lld", (long long)count);
    return rpc_format(heap, "%s,%03d", text_count(heap, count / 1000), (int)(count % 1000));
}

char *text_amount(rpc_heap *heap, int64_t count, const char *noun)
{
    return rpc_format(heap, "%s %s%s", text_count(heap, count), noun, count == 1 ? "" : "s");
}

char *text_duration(rpc_heap *heap, int64_t duration_us)
{
    return rpc_copy_text(heap, report_duration(duration_us).text);
}

void text_write_html(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}
