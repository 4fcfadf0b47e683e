#include "nodes/client/audit/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    /* Two paths of Hadoop's 8000 characters fit, with every character escaped. */
    MOST_LINE_KIB = 128,
    BUFFER_BYTES = 2 * (MOST_LINE_KIB << 10),
};

struct line_reader {
    gzFile file;
    const char *path;
    rpc_problem *problem;
    uint64_t stamp;
    uint64_t lines; /* given so far */
    bool is_drained, failed, follows_return;
    char *next, *end; /* in `bytes`; there is a NUL at `end` and none before it */
    char bytes[];
};

line_reader *line_reader_open(rpc_heap *heap, const char *path, rpc_problem *problem)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    gzFile file = exists && S_ISREG(status.st_mode) ? gzopen(path, "rbe") : NULL;
    if (!file) {
        rpc_fail(problem, RPC_EXIT_INPUT, "%s: cannot read: %s", path,
                 exists && !S_ISREG(status.st_mode) ? "not a regular file" : strerror(errno));
        return NULL;
    }
    int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    line_reader *self = rpc_alloc(heap, sizeof *self + BUFFER_BYTES + 1);
    self->file = file;
    self->path = path;
    self->problem = problem;
    self->stamp = XXH3_64bits(facts, sizeof facts);
    self->next = self->end = self->bytes;
    return self;
}

void line_reader_close(line_reader *self)
{
    gzclose(self->file);
    rpc_free(self);
}

static char *fail(line_reader *self, const char *why)
{
    self->failed = true;
    rpc_fail(self->problem, RPC_EXIT_INPUT, "%s:%" PRIu64 ": %s", self->path, self->lines + 1, why);
    return NULL;
}

static void refill(line_reader *self)
{
    size_t kept = (size_t)(self->end - self->next);
    self->next = memmove(self->bytes, self->next, kept);
    char *added = self->bytes + kept;
    int size = gzread(self->file, added, (unsigned)(BUFFER_BYTES - kept));
    self->is_drained = size <= 0;
    self->end = added + RPC_MAX(size, 0);
    *self->end = '\0';
    /* A crash leaves NULs in a log, and the lines after them still count. */
    while ((added += strlen(added)) < self->end)
        *added = ' ';
}

static const char *why_unreadable(const line_reader *self)
{
    int code;
    gzerror(self->file, &code);
    return code == Z_OK          ? NULL
           : code == Z_BUF_ERROR ? "the gzip file is cut short here"
           : code == Z_ERRNO     ? strerror(errno)
                                 : "the gzip file is corrupt at or after this line";
}

char *line_reader_next(line_reader *self)
{
    size_t length;
    for (;;) {
        if (self->follows_return && self->next < self->end) {
            self->next += *self->next == '\n';
            self->follows_return = false;
        }
        length = strcspn(self->next, "\r\n");
        if (length > MOST_LINE_KIB << 10)
            return fail(self, "this line is longer than 128 KiB, so it is not an audit log's");
        if (self->next[length] || self->is_drained)
            break;
        refill(self);
    }
    char *line = self->next;
    if (!line[length] && why_unreadable(self))
        return fail(self, why_unreadable(self));
    if (line == self->end)
        return NULL;
    self->follows_return = line[length] == '\r';
    self->next += length + (line[length] != '\0');
    line[length] = '\0';
    self->lines++;
    return strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? line + 3 : line;
}

bool line_reader_failed(const line_reader *self)
{
    return self->failed;
}

uint64_t line_reader_stamp(const line_reader *self)
{
    return self->stamp;
}
