#include "scenarios/engine/load/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_COMPARED = 96, /* longer than any valid name */
    MOST_LISTED = 18,
};

typedef struct claimed_name {
    rpc_map_entry entry;
    const void *owner;
    char folded[];
} claimed_name;

void names_add(rpc_heap *heap, name_list *list, const char *name)
{
    const char **names = (const char **)list->names;
    bool is_full = (list->count & (list->count - 1)) == 0;
    if (is_full)
        names = rpc_resize(heap, names, RPC_MAX(1, 2 * list->count) * sizeof *names);
    names[list->count++] = name;
    list->names = names;
}

size_t names_find(name_list list, const char *name)
{
    size_t index = 0;
    while (index < list.count && strcasecmp(list.names[index], name) != 0)
        index++;
    return index;
}

bool names_have(name_list list, const char *name)
{
    return names_find(list, name) < list.count;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits from `a` to `b`, where swapping two neighbours is one; `bound` if they are no fewer. */
static size_t distance(const char *a, const char *b, size_t bound)
{
    size_t rows = strnlen(a, LONGEST_COMPARED);
    size_t columns = strnlen(b, LONGEST_COMPARED);
    size_t recent[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= columns; j++)
        recent[0][j] = j;
    for (size_t i = 1; i <= rows; i++) {
        size_t *row = recent[i % 3];
        const size_t *above = recent[(i - 1) % 3];
        size_t least = row[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            size_t edits = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            edits = RPC_MIN(edits, RPC_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                edits = RPC_MIN(edits, recent[(i - 2) % 3][j - 2] + 1);
            row[j] = edits;
            least = RPC_MIN(least, edits);
        }
        if (least >= bound)
            return bound;
    }
    return RPC_MIN(recent[rows % 3][columns], bound);
}

/* The index of the nearest name if it is fewer than `bound` edits away, or the list's count. */
static size_t nearest(name_list list, const char *name, size_t bound)
{
    size_t best = list.count;
    for (size_t i = 0; i < list.count; i++) {
        size_t edits = distance(name, list.names[i], bound);
        if (edits < bound) {
            bound = edits;
            best = i;
        }
    }
    return best;
}

static size_t find_typo(name_list list, const char *name)
{
    size_t length = strlen(name);
    size_t allowed = length > 5 ? 2 : length > 1;
    return nearest(list, name, allowed + 1);
}

const char *names_typo(name_list list, const char *name)
{
    size_t typo = find_typo(list, name);
    return typo < list.count ? list.names[typo] : NULL;
}

char *names_join(rpc_heap *heap, name_list list, const char *separator)
{
    rpc_buffer text = {0};
    for (size_t i = 0; i < list.count; i++) {
        if (i)
            rpc_buffer_append(&text, heap, separator, strlen(separator));
        rpc_buffer_append(&text, heap, list.names[i], strlen(list.names[i]));
    }
    rpc_buffer_append(&text, heap, "", 1);
    return (char *)text.bytes;
}

const char *names_advice(rpc_heap *heap, name_list list, const char *name)
{
    if (!list.count)
        return "there are none";
    size_t typo = find_typo(list, name);
    if (typo < list.count)
        return rpc_format(heap, "did you mean `%s`?", list.names[typo]);
    if (list.count > MOST_LISTED)
        return rpc_format(heap, "the nearest is `%s`", list.names[nearest(list, name, SIZE_MAX)]);
    const char *last = list.names[--list.count];
    return rpc_format(heap, "use %s%s%s", names_join(heap, list, ", "), list.count ? " or " : "",
                      last);
}

static claimed_name *fold(rpc_heap *heap, const char *name)
{
    size_t length = strlen(name);
    claimed_name *claim = rpc_alloc(heap, sizeof *claim + length + 1);
    for (size_t i = 0; i < length; i++)
        claim->folded[i] = (char)tolower((unsigned char)name[i]);
    return claim;
}

const void *names_owner(rpc_heap *heap, const rpc_map *index, const char *name)
{
    claimed_name *wanted = fold(heap, name);
    const claimed_name *found = rpc_map_find(index, wanted->folded, strlen(name));
    rpc_free(wanted);
    return found ? found->owner : NULL;
}

const void *names_claim(rpc_heap *heap, rpc_map *index, const char *name, const void *owner)
{
    const void *earlier = names_owner(heap, index, name);
    if (!earlier) {
        claimed_name *claim = fold(heap, name);
        claim->owner = owner;
        rpc_map_add(index, heap, claim, claim->folded, strlen(name));
    }
    return earlier;
}
