/* A document as one HTML page, with no scripts and nothing to fetch. */
#include <string.h>

#include "reports/document/document.h"
#include "reports/document/text.h"

static const char style[] =
    "body { font: 15px/1.45 system-ui, Arial, sans-serif; color: #1b1f24; background: #fff;\n"
    "  max-width: 900px; margin: 0 auto; padding: 0 16px 48px; overflow-wrap: anywhere;\n"
    "  print-color-adjust: exact; -webkit-print-color-adjust: exact }\n"
    "h1 { font-size: 22px; line-height: 1.3; margin: 24px 0 12px; text-wrap: balance }\n"
    "h1 ~ h1 { margin-top: 56px; padding-top: 24px; border-top: 3px solid #1b1f24 }\n"
    "h1 span { color: #fff; background: #57606a; border-radius: 5px; padding: 2px 10px;\n"
    "  margin-right: 4px; font-size: 18px }\n"
    "h1 .good { color: #fff; background: #00629b } h1 .bad { color: #fff; background: #b84500 }\n"
    "h2 { font-size: 19px; margin: 32px 0 0; padding-bottom: 4px;\n"
    "  border-bottom: 1px solid #c9ced4 }\n"
    "h3 { font-size: 15px; margin: 20px 0 4px } h1, h2, h3 { break-after: avoid }\n"
    "p { color: #57606a; font-size: 13px; margin: 6px 0 }\n"
    "ul { list-style: none; margin: 12px 0; padding: 0; font-size: 16px }\n"
    "li { border-left: 4px solid #c9ced4; padding: 1px 0 1px 12px; margin: 7px 0 }\n"
    "small { color: #57606a; font-size: 13px }\n"
    "li.good { border-color: #0072b2 } li.bad { border-color: #d55e00 }\n"
    "dl { display: flex; flex-wrap: wrap; gap: 8px; margin: 14px 0; break-inside: avoid }\n"
    "dl div { flex: 1 1 80px; background: #f2f4f7; border-radius: 6px; padding: 7px 12px }\n"
    "dt { color: #57606a; font-size: 13px }\n"
    "dd { margin: 0; font-size: 19px; font-weight: 600; white-space: nowrap }\n"
    "figure { margin: 8px 0; break-inside: avoid } svg { display: block; width: 100%; height: auto "
    "}\n"
    "svg defs path, svg defs circle { stroke-width: 0.45px }\n"
    ".narrow { display: none } .scroll { overflow-x: auto }\n"
    "table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: 3px 0 3px 18px; border-bottom: 1px solid #e6e9ed; text-align: left;\n"
    "  vertical-align: top; white-space: nowrap } tr { break-inside: avoid }\n"
    "th { color: #57606a; font-size: 13px } th:first-child, td:first-child { padding-left: 0 }\n"
    "td.long { white-space: normal } .r { text-align: right }\n"
    "td.good { color: #00629b; font-weight: 600 } td.bad { color: #b84500; font-weight: 600 }\n"
    "@media screen and (max-width: 640px) {\n"
    "  .wide { display: none } .narrow { display: block; max-width: 460px }\n"
    "  h1 { font-size: 19px } ul { font-size: 15px } th, td { padding-left: 10px }\n"
    "  dl div { flex-basis: 64px; padding: 5px 8px } dd { font-size: 16px } dt { font-size: 11px "
    "}\n"
    "  .cards, .cards tbody { display: block } .cards thead, .cards td:empty { display: none }\n"
    "  .cards tr { display: flex; flex-wrap: wrap; gap: 0 14px; padding: 6px 0;\n"
    "    border-bottom: 1px solid #e6e9ed }\n"
    "  .cards td { border: 0; padding: 0; text-align: left; white-space: normal }\n"
    "  .cards td:first-child { flex: 0 0 100%; font-weight: 600 }\n"
    "  .cards td + td[data-name]::before { content: attr(data-name) ': '; color: #57606a; "
    "font-weight: 400 }\n"
    "}\n"
    "@media print { body { padding: 0 } h1 ~ h1 { break-before: page; border: 0 }\n"
    "  h1 { font-size: 18px; margin-top: 0 } ul { font-size: 13px } small, p { font-size: 11px }\n"
    "  li { margin: 4px 0 } dl div { flex-basis: 60px; padding: 4px 8px } dd { font-size: 15px }\n"
    "  dt, th { font-size: 11px }\n"
    "  table { font-size: 12px } th, td { padding-left: 10px } .scroll { overflow: visible } }\n";

/* In characters: text that may wrap, and a table that a phone can show as one. */
#define LONG_CELL 24
#define PHONE_TABLE 46

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "", [TONE_GOOD] = "good", [TONE_BAD] = "bad"};

static void write_text(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    text_write_html(out, text);
    fputs(after, out);
}

static void write_optional(FILE *out, const char *before, const char *text, const char *after)
{
    if (*text)
        write_text(out, before, text, after);
}

/* Sets off each "(KEY = VALUE)", so that the sentence can be skimmed. */
static void write_finding(FILE *out, rpc_heap *heap, const char *text)
{
    for (const char *open; (open = strchr(text, '('));) {
        size_t size = strcspn(open, ")");
        bool is_setting = open[size] && memmem(open, size, " = ", 3);
        text_write_html(out, rpc_format(heap, "%.*s", (int)(open - text) + !is_setting, text));
        if (is_setting)
            write_text(out, "<small>", rpc_format(heap, "%.*s", (int)size + 1, open), "</small>");
        text = open + 1 + (is_setting ? size : 0);
    }
    write_text(out, "", text, "</li>\n");
}

static bool fits_a_phone(const sheet *table)
{
    size_t total = 0;
    for (size_t column = 0; table->alignment[column]; column++) {
        size_t widest = table->is_list ? 0 : text_width(table->columns[column]);
        for (size_t i = 0; i < ARRAY_SIZE(table->rows, sheet_row); i++) {
            size_t width = text_width(ARRAY_ITEMS(table->rows, sheet_row)[i].cells[column].text);
            widest = RPC_MAX(widest, RPC_MIN(width, LONG_CELL));
        }
        total += widest + 1;
    }
    return total <= PHONE_TABLE;
}

static void write_sheet(FILE *out, const document_block *block)
{
    const sheet *table = &block->table;
    bool as_cards = !fits_a_phone(table);
    write_optional(out, "<h3>", block->text, "</h3>\n");
    fprintf(out, "<div class=\"scroll\"><table%s>\n", as_cards ? " class=\"cards\"" : "");
    if (!table->is_list) {
        fputs("<thead><tr>", out);
        for (size_t column = 0; table->alignment[column]; column++)
            write_text(out, table->alignment[column] == 'r' ? "<th class=\"r\">" : "<th>",
                       table->columns[column], "</th>");
        fputs("</tr></thead>\n", out);
    }
    for (size_t i = 0; i < ARRAY_SIZE(table->rows, sheet_row); i++) {
        const sheet_row *row = &ARRAY_ITEMS(table->rows, sheet_row)[i];
        fputs("<tr>", out);
        for (size_t column = 0; table->alignment[column]; column++) {
            const char *text = row->cells[column].text;
            char alignment = table->alignment[column];
            fprintf(out, "<td class=\"%s%s\"", text_width(text) > LONG_CELL ? "long " : "",
                    alignment == 'r' ? "r" : tone_classes[alignment == 'L' ? row->tone : 0]);
            if (as_cards && !table->is_list)
                write_text(out, " data-name=\"", table->columns[column], "\"");
            write_text(out, ">", text, "</td>");
        }
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    write_optional(out, "<p>", block->caption, "</p>\n");
}

static void write_figures(FILE *out, const sheet *table)
{
    fputs("<dl>\n", out);
    for (size_t column = 0; table->alignment[column]; column++) {
        write_text(out, "<div><dt>", table->columns[column], "</dt>");
        write_text(out, "<dd>", ARRAY_ITEMS(table->rows, sheet_row)->cells[column].text,
                   "</dd></div>\n");
    }
    fputs("</dl>\n", out);
}

static void write_chart(FILE *out, const document_block *block)
{
    fputs("<figure>\n", out);
    write_optional(out, "<h3>", block->text, "</h3>\n");
    const plot *const sizes[] = {block->wide, block->narrow};
    for (size_t i = 0; i < RPC_COUNT(sizes) && sizes[i]; i++) {
        const char *size = i == 0 ? "wide" : "narrow";
        fprintf(out, "<div class=\"%s\" role=\"img\"", size);
        write_text(out, " aria-label=\"", *block->text ? block->text : block->caption, "\">\n");
        plot_write_svg(sizes[i], rpc_format(sizes[i]->heap, "%s-%s", block->name, size), out);
        fputs("\n</div>\n", out);
    }
    write_optional(out, "<p>", block->caption, "</p>\n");
    fputs("</figure>\n", out);
}

static void write_block(FILE *out, rpc_heap *heap, const document_block *block)
{
    switch (block->kind) {
    case BLOCK_VERDICT:
        fputs("<h1>", out);
        if (*block->caption) {
            fprintf(out, "<span class=\"%s\">", tone_classes[block->tone]);
            write_text(out, "", block->caption, "</span> ");
        }
        write_text(out, "", block->text, "</h1>\n");
        break;
    case BLOCK_HEADING:
        write_text(out, "<h2>", block->text, "</h2>\n");
        break;
    case BLOCK_FINDING:
        fprintf(out, "<li class=\"%s\">", tone_classes[block->tone]);
        write_finding(out, heap, block->text);
        break;
    case BLOCK_NOTE:
        write_text(out, "<p>", block->text, "</p>\n");
        break;
    case BLOCK_FIGURES:
        write_figures(out, &block->table);
        break;
    case BLOCK_SHEET:
        write_sheet(out, block);
        break;
    case BLOCK_CHART:
        write_chart(out, block);
        break;
    }
}

bool document_write_html(document *page, FILE *out, rpc_problem *problem)
{
    const document_block *blocks = ARRAY_ITEMS(page->blocks, document_block);
    size_t count = ARRAY_SIZE(page->blocks, document_block);
    rpc_buffer charts = {0};
    for (size_t i = 0; i < count; i++) {
        if (blocks[i].wide)
            *ARRAY_ADD(&charts, &page->heap, plot *) = blocks[i].wide;
        if (blocks[i].narrow)
            *ARRAY_ADD(&charts, &page->heap, plot *) = blocks[i].narrow;
    }
    if (!plot_draw_all(ARRAY_ITEMS(charts, plot *), ARRAY_SIZE(charts, plot *), problem))
        return false;

    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          out);
    write_text(out, "<title>rpcsim: ", count > 0 ? blocks[0].text : "", "</title>\n");
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", style);
    bool in_list = false;
    for (size_t i = 0; i < count; i++) {
        if (in_list != (blocks[i].kind == BLOCK_FINDING))
            fputs(in_list ? "</ul>\n" : "<ul>\n", out);
        in_list = blocks[i].kind == BLOCK_FINDING;
        write_block(out, &page->heap, &blocks[i]);
    }
    fprintf(out, "%s</body>\n</html>\n", in_list ? "</ul>\n" : "");
    return true;
}
