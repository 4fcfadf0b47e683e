/* A table's rows as bytes, which is how they wait to be published and how they travel between
 * processes. Each value starts with a varint. If that is even, half of it is a number; otherwise
 * half of it is a row_tag. Only this program's own bytes are ever read. */
#ifndef REPORTS_STORE_ROW_H
#define REPORTS_STORE_ROW_H

#include <sqlite3.h>
#include <string.h>

#include "rpc/heap.h"

typedef struct cell {
    int type;       /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_NULL */
    int64_t number; /* for text, its size */
    const char *text;
} cell;

#define CELL_NULL ((cell){.type = SQLITE_NULL})
#define CELL_NUMBER(value) ((cell){.type = SQLITE_INTEGER, .number = (value)})

/* NULL is allowed. */
static inline cell cell_text(const char *text)
{
    return text ? (cell){SQLITE_TEXT, (int64_t)strlen(text), text} : CELL_NULL;
}

/* For the fields in which -1 stands for NULL. */
static inline cell cell_unless_negative(int64_t number)
{
    return number < 0 ? CELL_NULL : CELL_NUMBER(number);
}

void row_put(rpc_buffer *rows, rpc_heap *heap, const cell *cells, size_t count);
/* The same as row_put, for less work. */
void row_put_numbers(rpc_buffer *rows, rpc_heap *heap, const int64_t *numbers, size_t count);
/* The current row of a query, from `first_column` on. */
void row_put_columns(rpc_buffer *rows, rpc_heap *heap, sqlite3_stmt *query, int first_column);
/* Text ends in a NUL, and points into `rows`. */
cell row_take(rpc_bytes *rows);

/* Binds `count` values from parameter `first` on. False if `rows` runs out first. `bound` is NULL,
 * or holds by parameter the number that each has already, or -1, and is kept up to date. */
bool row_bind(sqlite3_stmt *statement, int first, int count, int64_t *bound, rpc_bytes *rows);

#endif
