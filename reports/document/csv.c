/* A document's sentences and tables as one CSV table, with a line for each cell and its exact
 * value. */
#include <string.h>

#include "reports/document/document.h"

/* A spreadsheet would take a leading =, +, - or @ for a formula, even inside quotes. */
static void write_field(FILE *out, const char *text)
{
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputs("\",", out);
}

typedef struct place {
    const char *part, *table;
    size_t row;
    const char *name;
} place;

static void write_cell(FILE *out, place at, const char *column, sheet_cell cell)
{
    static const char *const units[] = {[UNIT_COUNT] = "count",
                                        [UNIT_DURATION] = "us",
                                        [UNIT_AT_MOST] = "us at most",
                                        [UNIT_CLOCK] = "us",
                                        [UNIT_SHARE] = "ppm"};
    write_field(out, at.part);
    write_field(out, at.table);
    fprintf(out, "%zu,", at.row);
    write_field(out, at.name);
    write_field(out, column);
    if (cell.unit == UNIT_TEXT)
        write_field(out, cell.text);
    else
        fprintf(out, "%lld,%s", (long long)cell.value, units[cell.unit]);
    fputs("\r\n", out);
}

static void write_table(FILE *out, const char *part, const document_block *block)
{
    const sheet *table = &block->table;
    for (size_t i = 0; i < ARRAY_SIZE(table->rows, sheet_row); i++) {
        const sheet_cell *cells = ARRAY_ITEMS(table->rows, sheet_row)[i].cells;
        place at = {part, block->text, i + 1, cells[0].unit == UNIT_TEXT ? cells[0].text : ""};
        for (size_t column = 0; table->alignment[column]; column++)
            if (*cells[column].text)
                write_cell(out, at, table->columns[column], cells[column]);
    }
}

void document_write_csv(document *page, FILE *out)
{
    fputs("part,table,row,name,column,value,unit\r\n", out);
    place findings = {.part = ""};
    for (size_t i = 0; i < ARRAY_SIZE(page->blocks, document_block); i++) {
        const document_block *block = &ARRAY_ITEMS(page->blocks, document_block)[i];
        if (block->kind == BLOCK_VERDICT) {
            findings = (place){block->text, "Findings", 0, ""};
            write_cell(out, (place){block->text, "Verdict", 1, ""}, "verdict",
                       CELL_TEXT(block->caption));
        } else if (block->kind == BLOCK_FINDING && findings.table) {
            findings.row++;
            write_cell(out, findings, "finding", CELL_TEXT(block->text));
        } else if (block->kind == BLOCK_FIGURES || block->kind == BLOCK_SHEET) {
            write_table(out, findings.part, block);
        }
    }
}
