/* A story as plain text. */
#include <errno.h>
#include <string.h>

#include "reports/report.h"
#include "reports/story.h"

#define LINE_WIDTH 100
#define GAP 2

#define BOLD "\033[1m"
#define RESET "\033[0m"

static const char *const tone_styles[] = {
    [TONE_PLAIN] = NULL, [TONE_GOOD] = "\033[32m", [TONE_BAD] = "\033[31m"};

typedef struct terminal {
    rpc_heap *heap;
    FILE *out;
    bool colour;
} terminal;

/* A row as people read it. */
typedef struct text_row {
    sheet_tone tone;
    const char *cells[SHEET_MAX_COLUMNS];
} text_row;

static void print_styled(const terminal *screen, const char *style, const char *text)
{
    bool styled = screen->colour && style;
    fprintf(screen->out, "%s%s%s", styled ? style : "", text, styled ? RESET : "");
}

/* Takes as much of `*text` as fits, in whole words where it can. */
static const char *take_line(rpc_heap *heap, const char **text, size_t width)
{
    const char *start = *text;
    size_t size = text_fit(start, width);
    const char *space = start[size] ? memrchr(start, ' ', size + 1) : NULL;
    if (space && space > start)
        size = (size_t)(space - start);
    *text = start + size + strspn(start + size, " ");
    return rpc_format(heap, "%.*s", (int)size, start);
}

static void print_row(const terminal *screen, const char *alignment, const size_t *widths,
                      size_t indent, text_row row)
{
    for (bool more = true; more;) {
        more = false;
        size_t blanks = indent; /* held back, so that no line ends in spaces */
        for (size_t i = 0; alignment[i]; i++) {
            const char *part = take_line(screen->heap, &row.cells[i], widths[i]);
            size_t spare = widths[i] - text_width(part);
            blanks += alignment[i] == 'r' ? spare : 0;
            if (*part) {
                fprintf(screen->out, "%*s", (int)blanks, "");
                print_styled(screen, alignment[i] == 'L' ? tone_styles[row.tone] : NULL, part);
                blanks = 0;
            }
            blanks += GAP + (alignment[i] == 'r' ? 0 : spare);
            more = more || *row.cells[i];
        }
        fputc('\n', screen->out);
    }
}

static void widen(size_t *widths, size_t column_count, const text_row *row)
{
    for (size_t i = 0; i < column_count; i++) {
        size_t width = RPC_MIN(text_width(row->cells[i]), LINE_WIDTH);
        widths[i] = RPC_MAX(widths[i], width);
    }
}

/* Narrows the widest column, whose cells then wrap, until the table fits. */
static void narrow(size_t *widths, size_t column_count)
{
    for (;;) {
        size_t total = 0, widest = 0;
        for (size_t i = 0; i < column_count; i++) {
            total += GAP + widths[i];
            widest = widths[i] > widths[widest] ? i : widest;
        }
        if (total <= LINE_WIDTH)
            return;
        widths[widest]--;
    }
}

static void print_sheet(const terminal *screen, const sheet *table)
{
    size_t row_count = 1 + ARRAY_SIZE(table->rows, sheet_row), first = table->is_list;
    size_t column_count = strlen(table->alignment);
    size_t widths[SHEET_MAX_COLUMNS] = {0};
    text_row *rows = rpc_alloc(screen->heap, row_count * sizeof *rows);
    memcpy(rows[0].cells, table->columns, sizeof table->columns);
    for (size_t i = 1; i < row_count; i++) {
        const sheet_row *row = &ARRAY_ITEMS(table->rows, sheet_row)[i - 1];
        rows[i].tone = row->tone;
        for (size_t column = 0; column < column_count; column++)
            rows[i].cells[column] = sheet_cell_text(screen->heap, row->cells[column]);
    }
    for (size_t i = first; i < row_count; i++)
        widen(widths, column_count, &rows[i]);
    narrow(widths, column_count);

    fputc('\n', screen->out);
    print_styled(screen, BOLD, table->title);
    fputc('\n', screen->out);
    for (size_t i = first; i < row_count; i++)
        print_row(screen, table->alignment, widths, GAP, rows[i]);
}

static void print_story(const terminal *screen, const story *run)
{
    const size_t widths[] = {4, LINE_WIDTH - 4 - GAP};
    print_row(screen, "Ll", widths, 0,
              (text_row){run->passed ? TONE_GOOD : TONE_BAD,
                         {run->passed ? "PASS" : "FAIL", run->title}});
    print_row(screen, "Ll", widths, 0, (text_row){TONE_PLAIN, {"", run->facts}});
    fputc('\n', screen->out);
    for (size_t i = 0; i < ARRAY_SIZE(run->findings.rows, sheet_row); i++) {
        const sheet_row *row = &ARRAY_ITEMS(run->findings.rows, sheet_row)[i];
        print_row(screen, "Ll", (const size_t[]){1, LINE_WIDTH - 1 - 2 * GAP}, GAP, (text_row){row->tone, {"*", row->cells[0].text}});
    }
    for (size_t i = 0; i < SHEET_COUNT; i++)
        if (run->sheets[i].rows.size > 0)
            print_sheet(screen, &run->sheets[i]);
}

bool report_print_summary(store *results, int64_t run_id, FILE *out, bool colour,
                          rpc_problem *problem)
{
    locale_t previous = text_enter_locale();
    story run = {0};
    bool good = story_read(&run, results, run_id, problem);
    if (good)
        print_story(&(terminal){&run.heap, out, colour}, &run);
    story_free(&run);
    text_leave_locale(previous);
    if (good && (fflush(out) != 0 || ferror(out)))
        return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write the summary: %s", strerror(errno));
    return good;
}
