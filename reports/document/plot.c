#include "reports/document/plot.h"

#include <ctype.h>
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reports/document/sheet.h"
#include "reports/document/text.h"

/* A placeholder is "~NUMBER~". Neither our scripts nor gnuplot's SVG have that mark otherwise. */
#define MARK '~'

typedef struct hidden_text {
    const char *text;
    bool is_format;
} hidden_text;

static void append(rpc_buffer *buffer, rpc_heap *heap, const char *format, va_list arguments)
    RPC_PRINTF(3, 0);
static void append(rpc_buffer *buffer, rpc_heap *heap, const char *format, va_list arguments)
{
    char *text = rpc_vformat(heap, format, arguments);
    rpc_buffer_append(buffer, heap, text, strlen(text));
    rpc_free(text);
}

void plot_say(plot *chart, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(&chart->script, chart->heap, format, arguments);
    va_end(arguments);
}

void plot_data(plot *chart, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(&chart->data, chart->heap, format, arguments);
    va_end(arguments);
}

static const char *hide(plot *chart, const char *text, bool is_format)
{
    size_t number = ARRAY_SIZE(chart->texts, hidden_text);
    *ARRAY_ADD(&chart->texts, chart->heap, hidden_text) =
        (hidden_text){text_clean(chart->heap, text), is_format};
    return rpc_format(chart->heap, "%c%zu%c", MARK, number, MARK);
}

const char *plot_text(plot *chart, const char *text)
{
    return hide(chart, text, false);
}

const char *plot_tic_text(plot *chart, const char *text)
{
    return hide(chart, text, true);
}

/* Moves `*at` past the placeholder that it points to. */
static hidden_text reveal(const plot *chart, const char **at)
{
    char *end;
    size_t number = strtoul(*at + 1, &end, 10);
    *at = end + (*end == MARK);
    if (number >= ARRAY_SIZE(chart->texts, hidden_text))
        return (hidden_text){.text = ""};
    return ARRAY_ITEMS(chart->texts, hidden_text)[number];
}

/* Inside single quotes. Whatever gnuplot could take for syntax, such as a backquote or a macro's
 * @, is spliced in as an octal escape. */
static void write_quoted(FILE *out, hidden_text hidden)
{
    for (const unsigned char *at = (const unsigned char *)hidden.text; *at; at++) {
        if (*at == '%' && hidden.is_format)
            fputs("%%", out);
        else if (*at >= 0x80 || isalnum(*at) || strchr(" .,:()-+=/|%_<>", *at))
            fputc(*at, out);
        else
            fprintf(out, "'.\"\\%04o\".'", *at);
    }
}

static void write_script(const plot *chart, bool reveals, FILE *out)
{
    fprintf(out,
            "set encoding utf8\n"
            "set terminal svg size %d,%d dynamic noenhanced font 'Arial,12' background 'white'\n"
            "px(x) = x / %d.\npy(y) = 1 - y / %d.\n",
            chart->width, chart->height, chart->width, chart->height);
    if (chart->data.size > 0)
        fwrite(chart->data.bytes, chart->data.size, 1, out);
    fputs("set multiplot\n", out);
    const char *at = (const char *)chart->script.bytes;
    for (const char *end = at + chart->script.size; at < end;) {
        if (reveals && *at == MARK)
            write_quoted(out, reveal(chart, &at));
        else
            fputc(*at++, out);
    }
    fputs("unset multiplot\nunset output\n", out);
}

void plot_write_script(const plot *chart, const char *name, FILE *out)
{
    fprintf(out, "set output '%s.svg'\n", name);
    write_script(chart, true, out);
}

static char *read_whole(rpc_heap *heap, FILE *file)
{
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    char *text = rpc_alloc(heap, (size_t)RPC_MAX(size, 0) + 1);
    rewind(file);
    text[fread(text, 1, (size_t)RPC_MAX(size, 0), file)] = '\0';
    return text;
}

/* `streams` become gnuplot's standard input, output and error. Files, unlike pipes, cannot fill
 * up and leave both sides waiting. */
static bool run_gnuplot(rpc_heap *heap, FILE *const streams[3], rpc_problem *problem)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    char *arguments[] = {"gnuplot", "--default-settings", NULL};
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        return rpc_fail(
            problem, RPC_EXIT_MACHINE,
            "cannot run gnuplot, which draws the charts: %s. Install it, for example "
            "with: sudo apt-get install gnuplot-nox (a .md or .csv report does not need it)",
            strerror(error));
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "gnuplot failed: %s",
                        text_clean(heap, read_whole(heap, streams[2])));
    return true;
}

/* What gnuplot wrote, or NULL. */
static char *render(plot *const *charts, size_t count, rpc_problem *problem)
{
    FILE *streams[3] = {tmpfile(), tmpfile(), tmpfile()};
    char *output = NULL;
    bool opened = streams[0] && streams[1] && streams[2];
    for (size_t i = 0; opened && i < count; i++) {
        write_script(charts[i], false, streams[0]);
        fputs("reset session\n", streams[0]);
    }
    if (!opened || fflush(streams[0]) != 0 || ferror(streams[0]) ||
        lseek(fileno(streams[0]), 0, SEEK_SET) != 0)
        rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write a temporary file: %s", strerror(errno));
    else if (run_gnuplot(charts[0]->heap, streams, problem))
        output = read_whole(charts[0]->heap, streams[1]);
    for (size_t i = 0; i < RPC_COUNT(streams); i++)
        if (streams[i])
            fclose(streams[i]);
    return output;
}

bool plot_draw_all(plot *const *charts, size_t count, rpc_problem *problem)
{
    if (count == 0)
        return true;
    char *rest = render(charts, count, problem);
    for (size_t i = 0; rest && i < count; i++) {
        char *svg = strstr(rest, "<svg");
        rest = svg ? strstr(svg, "</svg>\n") : NULL;
        if (!rest)
            return rpc_fail(problem, RPC_EXIT_MACHINE, "gnuplot did not finish drawing a chart");
        rest += strlen("</svg>");
        *rest++ = '\0';
        charts[i]->svg = svg;
    }
    return rest;
}

static bool starts_with(const char *text, const char *start)
{
    return *text == *start && strncmp(text, start, strlen(start)) == 0;
}

/* The size of what comes just before an id, or a reference to one, if `svg` starts with that. */
static size_t id_opening_size(const char *svg)
{
    static const char *const openings[] = {" id='", " id=\"", "href='#", "href=\"#", "url(#"};
    for (size_t i = 0; i < RPC_COUNT(openings); i++)
        if (starts_with(svg, openings[i]))
            return strlen(openings[i]);
    return 0;
}

void plot_write_svg(const plot *chart, const char *id, FILE *out)
{
    for (const char *svg = chart->svg; *svg;) {
        size_t opening = id_opening_size(svg);
        const char *title_end = starts_with(svg, "<title>") ? strstr(svg, "</title>") : NULL;
        if (opening > 0) {
            fprintf(out, "%.*s%s-", (int)opening, svg, id);
            svg += opening;
        } else if (title_end) {
            /* Browsers would show gnuplot's names for things as tooltips. */
            svg = title_end + strlen("</title>");
        } else if (*svg == MARK) {
            text_write_html(out, reveal(chart, &svg).text);
        } else {
            fputc(*svg++, out);
        }
    }
}
