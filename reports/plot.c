#include "reports/plot.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reports/text.h"

/* A placeholder is "~NUMBER", then padding. gnuplot's own SVG has neither character there. */
#define MARK '~'
#define PADDING "x"

void plot_say(plot *chart, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = rpc_vformat(chart->heap, format, arguments);
    va_end(arguments);
    rpc_buffer_append(&chart->script, chart->heap, text, strlen(text));
    rpc_free(text);
}

const char *plot_text(plot *chart, const char *text)
{
    size_t number = chart->texts.size / sizeof text;
    rpc_buffer_append(&chart->texts, chart->heap, &text, sizeof text);
    char *placeholder = rpc_format(chart->heap, "%c%-*zu", MARK, (int)text_width(text), number);
    for (char *space = placeholder; (space = strchr(space, ' '));)
        *space = PADDING[0];
    return placeholder;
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
        return rpc_fail(problem, RPC_EXIT_MACHINE,
                        "cannot run gnuplot, which draws the charts: %s. Install it, for example "
                        "with: sudo apt-get install gnuplot-nox",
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
static const char *render(plot *chart, rpc_problem *problem)
{
    FILE *streams[3] = {tmpfile(), tmpfile(), tmpfile()};
    const char *output = NULL;
    if (!streams[0] || !streams[1] || !streams[2] ||
        fwrite(chart->script.bytes, chart->script.size, 1, streams[0]) != 1 ||
        fflush(streams[0]) != 0 || lseek(fileno(streams[0]), 0, SEEK_SET) != 0)
        rpc_fail(problem, RPC_EXIT_MACHINE, "cannot write a temporary file: %s", strerror(errno));
    else if (run_gnuplot(chart->heap, streams, problem))
        output = read_whole(chart->heap, streams[1]);
    for (size_t i = 0; i < RPC_COUNT(streams); i++)
        if (streams[i])
            fclose(streams[i]);
    return output;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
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

static void embed(const plot *chart, const char *svg, const char *id, FILE *page)
{
    const char *const *texts = (const char *const *)chart->texts.bytes;
    while (*svg) {
        size_t opening = id_opening_size(svg);
        const char *title_end = starts_with(svg, "<title>") ? strstr(svg, "</title>") : NULL;
        if (opening > 0) {
            fprintf(page, "%.*s%s-", (int)opening, svg, id);
            svg += opening;
        } else if (title_end) {
            /* Browsers would show gnuplot's names for things as tooltips. */
            svg = title_end + strlen("</title>");
        } else if (*svg == MARK) {
            char *end;
            size_t number = strtoul(svg + 1, &end, 10);
            if (number < chart->texts.size / sizeof *texts)
                text_write_html(page, texts[number]);
            svg = end + strspn(end, PADDING);
        } else {
            fputc(*svg++, page);
        }
    }
}

bool plot_draw(plot *chart, const char *id, FILE *page, rpc_problem *problem)
{
    const char *output = render(chart, problem);
    if (!output)
        return false;
    const char *svg = strstr(output, "<svg");
    if (!svg || !strstr(svg, "</svg>"))
        return rpc_fail(problem, RPC_EXIT_MACHINE, "gnuplot did not finish drawing a chart");
    embed(chart, svg, id, page);
    return true;
}
