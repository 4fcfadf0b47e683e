/* Keeping a timeline short. A burst of like moments becomes one line; what counts as a burst
 * widens until the lines fit, and after that the least important lines go. */
#include <ctype.h>
#include <string.h>

#include "reports/run/story.h"

#define MAX_LINES 30
#define MIN_BURST 4

typedef struct shaped {
    const moment *original;
    const char *shape;
} shaped;

/* The label with each number reduced to '#'. */
static const char *shape_of(rpc_heap *heap, const char *label)
{
    char *shape = rpc_copy_text(heap, label), *end = shape;
    for (; *label; label++) {
        if (!isdigit((unsigned char)*label))
            *end++ = *label;
        else if (end == shape || end[-1] != '#')
            *end++ = '#';
    }
    *end = '\0';
    return shape;
}

static int by_time(const void *left, const void *right)
{
    const moment *a = left, *b = right;
    if (a->at_us != b->at_us)
        return a->at_us < b->at_us ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_shapes(const shaped *a, const shaped *b)
{
    int kinds = (int)a->original->kind - (int)b->original->kind;
    return kinds ? kinds : strcmp(a->shape, b->shape);
}

static int by_shape(const void *left, const void *right)
{
    const shaped *a = left, *b = right;
    int shapes = compare_shapes(a, b);
    return shapes ? shapes : by_time(a->original, b->original);
}

static int by_importance(const void *left, const void *right)
{
    const moment *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : by_time(a, b);
}

/* Returns the number of lines. */
static size_t make_lines(const shaped *all, size_t count, int64_t gap_us, moment *lines)
{
    size_t line_count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count; end++)
            if (compare_shapes(&all[first], &all[end]) != 0 ||
                all[end].original->at_us - all[end - 1].original->at_us > gap_us)
                break;
        if (end - first < MIN_BURST)
            end = first + 1;
        moment *line = &lines[line_count++];
        *line = *all[first].original;
        line->count = (int64_t)(end - first);
        line->until_us = all[end - 1].original->at_us;
    }
    return line_count;
}

int64_t story_collapse(story *run)
{
    size_t count = ARRAY_SIZE(run->moments, moment);
    if (count == 0)
        return 0;
    const moment *moments = ARRAY_ITEMS(run->moments, moment);
    shaped *all = rpc_alloc(&run->heap, count * sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = (shaped){&moments[i], shape_of(&run->heap, moments[i].label)};
    qsort(all, count, sizeof *all, by_shape);

    moment *lines = (moment *)rpc_buffer_extend(&run->lines, &run->heap, count * sizeof *lines);
    size_t line_count;
    for (int64_t gap_us = run->duration_us / 64 + 1;; gap_us *= 2) {
        line_count = make_lines(all, count, gap_us, lines);
        if (line_count <= MAX_LINES || gap_us > run->duration_us || gap_us <= 0)
            break;
    }
    int64_t left_out = 0;
    qsort(lines, line_count, sizeof *lines, by_importance);
    while (line_count > MAX_LINES)
        left_out += lines[--line_count].count;
    qsort(lines, line_count, sizeof *lines, by_time);
    run->lines.size = line_count * sizeof *lines;
    return left_out;
}
