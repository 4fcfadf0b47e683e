#include "reports/document/document.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reports/document/text.h"

static void drop_empty_heading(document *page)
{
    size_t count = ARRAY_SIZE(page->blocks, document_block);
    if (count > 0 && ARRAY_ITEMS(page->blocks, document_block)[count - 1].kind == BLOCK_HEADING)
        page->blocks.size -= sizeof(document_block);
}

static document_block *add_block(document *page, block_kind kind, const char *text,
                                 const char *caption)
{
    if (kind == BLOCK_VERDICT || kind == BLOCK_HEADING)
        drop_empty_heading(page);
    document_block *block = ARRAY_ADD(&page->blocks, &page->heap, document_block);
    *block = (document_block){.kind = kind,
                              .text = text_clean(&page->heap, text),
                              .caption = text_clean(&page->heap, caption)};
    return block;
}

void document_verdict(document *page, sheet_tone tone, const char *badge, const char *title)
{
    add_block(page, BLOCK_VERDICT, title, badge)->tone = tone;
}

void document_heading(document *page, const char *text)
{
    add_block(page, BLOCK_HEADING, text, NULL);
}

void document_finding(document *page, sheet_tone tone, const char *text)
{
    add_block(page, BLOCK_FINDING, text, NULL)->tone = tone;
}

void document_note(document *page, const char *text)
{
    add_block(page, BLOCK_NOTE, text, NULL);
}

static void add_table(document *page, block_kind kind, const sheet *table)
{
    if (table->rows.size == 0)
        return;
    rpc_heap *heap = &page->heap;
    sheet *copy = &add_block(page, kind, table->title, table->caption)->table;
    copy->alignment = rpc_copy_text(heap, table->alignment);
    copy->is_list = table->is_list;
    rpc_buffer_append(&copy->rows, heap, table->rows.bytes, table->rows.size);
    for (size_t column = 0; table->alignment[column]; column++) {
        copy->columns[column] = text_clean(heap, table->columns[column]);
        for (size_t i = 0; i < ARRAY_SIZE(copy->rows, sheet_row); i++) {
            sheet_cell *cell = &ARRAY_ITEMS(copy->rows, sheet_row)[i].cells[column];
            cell->text = sheet_cell_text(heap, *cell);
        }
    }
}

void document_figures(document *page, const sheet *table)
{
    add_table(page, BLOCK_FIGURES, table);
}

void document_sheet(document *page, const sheet *table)
{
    add_table(page, BLOCK_SHEET, table);
}

static plot *draw_at(document *page, int width, document_draw *draw, void *context)
{
    plot *chart = RPC_NEW(&page->heap, plot);
    *chart = (plot){.heap = &page->heap, .width = width};
    return draw(chart, context) ? chart : NULL;
}

void document_chart(document *page, const char *name, const char *title, const char *caption,
                    document_draw *draw, void *context)
{
    bool is_html = page->output.format == REPORT_HTML;
    plot *wide = is_html || page->output.scripts ? draw_at(page, PLOT_WIDE, draw, context) : NULL;
    if (!wide)
        return;
    document_block *block = add_block(page, BLOCK_CHART, title, caption);
    block->name = rpc_copy_text(&page->heap, name);
    block->wide = wide;
    block->narrow = is_html ? draw_at(page, PLOT_NARROW, draw, context) : NULL;
}

static bool cannot_write(const char *path, rpc_problem *problem)
{
    return rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write %s: %s", path, strerror(errno));
}

static bool close_written(FILE *file)
{
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

/* Also takes the charts out of a format that cannot show them. */
static bool save_scripts(document *page, rpc_problem *problem)
{
    const char *directory = page->output.scripts;
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return cannot_write(directory, problem);
    document_block *blocks = ARRAY_ITEMS(page->blocks, document_block);
    size_t count = ARRAY_SIZE(page->blocks, document_block);
    page->blocks.size = 0;
    for (size_t i = 0; i < count; i++) {
        document_block block = blocks[i];
        if (block.kind == BLOCK_VERDICT || block.kind == BLOCK_HEADING)
            drop_empty_heading(page);
        if (block.kind != BLOCK_CHART || page->output.format == REPORT_HTML)
            *ARRAY_ADD(&page->blocks, &page->heap, document_block) = block;
        if (block.kind != BLOCK_CHART)
            continue;
        const char *path = rpc_format(&page->heap, "%s/%s.gp", directory, block.name);
        FILE *file = fopen(path, "we");
        if (file)
            plot_write_script(block.wide, block.name, file);
        if (!file || !close_written(file))
            return cannot_write(path, problem);
    }
    return true;
}

static bool write_format(document *page, FILE *out, rpc_problem *problem)
{
    if (page->output.format == REPORT_HTML)
        return document_write_html(page, out, problem);
    if (page->output.format == REPORT_MARKDOWN)
        document_write_markdown(page, out);
    else
        document_write_csv(page, out);
    return true;
}

bool document_save(document *page, rpc_problem *problem)
{
    if (page->output.scripts && !save_scripts(page, problem))
        return false;
    drop_empty_heading(page);

    /* The file is written beside its place and renamed, unless that is a device or a pipe. */
    const char *path = page->output.path;
    struct stat target;
    bool in_place = stat(path, &target) == 0 && !S_ISREG(target.st_mode);
    char *resolved = realpath(path, NULL);
    const char *place = resolved ? resolved : path;
    const char *draft =
        in_place ? path : rpc_format(&page->heap, "%s.%ld.tmp", place, (long)getpid());
    FILE *out = fopen(draft, in_place ? "we" : "wxe");
    bool good = out || cannot_write(path, problem);
    if (out) {
        good = write_format(page, out, problem);
        bool written = close_written(out);
        if (good && (!written || (!in_place && rename(draft, place) != 0)))
            good = cannot_write(path, problem);
        if (!good && !in_place)
            remove(draft);
    }
    free(resolved);
    return good;
}
