/* The lines of a plain or gzipped file, one at a time. */
#ifndef NODES_CLIENT_AUDIT_READER_H
#define NODES_CLIENT_AUDIT_READER_H

#include "rpc/heap.h"
#include "rpc/problem.h"

typedef struct line_reader line_reader;

/* `path` and `problem` are borrowed. NULL, with a problem, unless it is a regular file that opens.
 * A sweep of `heap` does not close it. */
line_reader *line_reader_open(rpc_heap *heap, const char *path, rpc_problem *problem);
void line_reader_close(line_reader *self);

/* The next line, without its ending or a byte order mark, lent until the next call. NULL at the end
 * and on a problem, whose text starts with "path:line: ". */
char *line_reader_next(line_reader *self);
bool line_reader_failed(const line_reader *self);
/* Stands for the file's size and time of last change when it was opened. */
uint64_t line_reader_stamp(const line_reader *self);

#endif
