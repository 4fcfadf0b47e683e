#include "rpc/caller_context.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_ESCAPE_BYTES = 6
};

/* Keeps a label on its own line and in its own field. Returns the end of what it wrote. */
static char *escape(char *to, const uint8_t *from, size_t size)
{
    static const char special[] = "\b\t\n\f\r\"\\", letters[] = "btnfr\"\\";
    for (const uint8_t *next = from; next < from + size; next++) {
        const char *found = memchr(special, *next, sizeof special - 1);
        if (found)
            to += sprintf(to, "\\%c", letters[found - special]);
        else if (*next < ' ')
            to += sprintf(to, "\\u%04X", *next);
        else
            *to++ = (char)*next;
    }
    return to;
}

const char *rpc_caller_context_show(rpc_arena *arena, const rpc_caller_context *caller,
                                    size_t max_bytes, size_t max_signature_bytes)
{
    size_t size = strnlen(caller->text, max_bytes + 1);
    size_t signature_size =
        caller->signature.size <= max_signature_bytes ? caller->signature.size : 0;
    char *shown = rpc_arena_alloc(arena, LONGEST_ESCAPE_BYTES * (size + signature_size) + 2);
    char *end = escape(shown, (const uint8_t *)caller->text, size);
    if ((size_t)(end - shown) > max_bytes)
        for (end = shown + max_bytes; end > shown && (*end & 0xc0) == 0x80;)
            end--;
    if (signature_size) {
        *end++ = ':';
        end = escape(end, caller->signature.bytes, signature_size);
    }
    *end = '\0';
    return shown;
}
