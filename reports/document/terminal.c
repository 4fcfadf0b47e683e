/* Sheets and sentences as plain text. */
#include "reports/document/terminal.h"

#include <string.h>

#include "reports/document/text.h"

#define LINE_WIDTH 100
#define GAP 2

#define BOLD "\033[1m"
#define RESET "\033[0m"

static const char *const tone_styles[] = {
    [TONE_PLAIN] = NULL, [TONE_GOOD] = "\033[32m", [TONE_BAD] = "\033[31m"};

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

void terminal_sheet(const terminal *screen, const sheet *table)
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

    print_styled(screen, BOLD, table->title);
    fputc('\n', screen->out);
    for (size_t i = first; i < row_count; i++)
        print_row(screen, table->alignment, widths, GAP, rows[i]);
}

void terminal_verdict(const terminal *screen, sheet_tone tone, const char *badge, const char *text)
{
    const size_t widths[] = {4, LINE_WIDTH - 4 - GAP};
    print_row(screen, "Ll", widths, 0, (text_row){tone, {badge, text}});
}

void terminal_finding(const terminal *screen, sheet_tone tone, const char *text)
{
    print_row(screen, "Ll", (const size_t[]){1, LINE_WIDTH - 1 - 2 * GAP}, GAP,
              (text_row){tone, {"*", text}});
}

void document_print(document *page, FILE *out, bool colour)
{
    terminal screen = {&page->heap, out, colour};
    const document_block *blocks = ARRAY_ITEMS(page->blocks, document_block);
    for (size_t i = 0; i < ARRAY_SIZE(page->blocks, document_block); i++) {
        const document_block *block = &blocks[i];
        if (i > 0 && !(block->kind == BLOCK_FINDING && blocks[i - 1].kind == BLOCK_FINDING))
            fputc('\n', out);
        if (block->kind == BLOCK_VERDICT) {
            terminal_verdict(&screen, block->tone, block->caption, block->text);
        } else if (block->kind == BLOCK_SHEET) {
            sheet table = block->table;
            table.title = block->text;
            terminal_sheet(&screen, &table);
        } else if (block->kind == BLOCK_FINDING) {
            terminal_finding(&screen, block->tone, block->text);
        } else {
            print_row(&screen, "l", (const size_t[]){LINE_WIDTH}, 0,
                      (text_row){TONE_PLAIN, {block->text}});
        }
    }
}
