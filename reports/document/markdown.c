/* A document as GitHub's Markdown, for a CI job's summary. It has no charts. */
#include <ctype.h>
#include <string.h>

#include "reports/document/document.h"

static bool is_inside_word(const char *start, const char *at)
{
    return at > start && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
}

/* Whether the character could be read as markup, or make a link, a mention or an emoji. */
static bool is_markup(const char *start, const char *at)
{
    if (*at == '_')
        return !is_inside_word(start, at);
    if (*at == ':')
        return at[1] && at[1] != ' ';
    if (*at == '.' && at - start >= 3 && strncasecmp(at - 3, "www", 3) == 0)
        return true;
    if (*at == '.' || *at == ')') /* "1. " opens a list */
        return at > start && start + strspn(start, "0123456789") == at && (!at[1] || at[1] == ' ');
    return strchr(at == start ? "\\`*[]<>&|~#@$+-=" : "\\`*[]<>&|~#@$", *at);
}

static void write_text(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    text += strspn(text, " ");
    for (const char *at = text; *at; at++) {
        if (is_markup(text, at))
            fputc('\\', out);
        fputc(*at, out);
    }
    fputs(after, out);
}

static void write_table(FILE *out, const document_block *block)
{
    const sheet *table = &block->table;
    if (block->kind == BLOCK_SHEET && *block->text)
        write_text(out, "#### ", block->text, "\n\n");
    for (size_t column = 0; table->alignment[column]; column++)
        write_text(out, "| ", table->columns[column], " ");
    fputs("|\n", out);
    for (size_t column = 0; table->alignment[column]; column++)
        fputs(table->alignment[column] == 'r' ? "|--:" : "|---", out);
    fputs("|\n", out);
    for (size_t i = 0; i < ARRAY_SIZE(table->rows, sheet_row); i++) {
        const sheet_row *row = &ARRAY_ITEMS(table->rows, sheet_row)[i];
        for (size_t column = 0; table->alignment[column]; column++)
            write_text(out, "| ", row->cells[column].text, " ");
        fputs("|\n", out);
    }
    if (*block->caption)
        write_text(out, "\n", block->caption, "\n");
}

void document_write_markdown(document *page, FILE *out)
{
    const document_block *blocks = ARRAY_ITEMS(page->blocks, document_block);
    for (size_t i = 0; i < ARRAY_SIZE(page->blocks, document_block); i++) {
        const document_block *block = &blocks[i];
        if (i > 0 && (block->kind != BLOCK_FINDING || blocks[i - 1].kind != BLOCK_FINDING))
            fputc('\n', out);
        switch (block->kind) {
        case BLOCK_VERDICT:
            write_text(out, "## ", block->caption, *block->caption ? ": " : "");
            write_text(out, "", block->text, "\n");
            break;
        case BLOCK_HEADING:
            write_text(out, "### ", block->text, "\n");
            break;
        case BLOCK_FINDING:
            write_text(out, "- ", block->text, "\n");
            break;
        case BLOCK_NOTE:
            write_text(out, "", block->text, "\n");
            break;
        case BLOCK_FIGURES:
        case BLOCK_SHEET:
            write_table(out, block);
            break;
        case BLOCK_CHART:
            break;
        }
    }
}
