#include "reports/store/row.h"

enum {
    MAX_CELL_HEAD_BYTES = 11
};

typedef enum row_tag {
    TAG_NULL,
    TAG_NEGATIVE, /* the number's complement follows */
    TAG_TEXT,     /* plus its size; the text and a NUL follow */
} row_tag;

static inline uint8_t *put_varint(uint8_t *end, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *end++ = (uint8_t)(value | 0x80);
    *end++ = (uint8_t)value;
    return end;
}

static inline uint64_t take_varint(const uint8_t **next)
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*next)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

static inline uint8_t *put_tag(uint8_t *end, uint64_t tag)
{
    return put_varint(end, tag << 1 | 1);
}

static inline uint8_t *put_number(uint8_t *end, int64_t number)
{
    return number >= 0 ? put_varint(end, (uint64_t)number << 1)
                       : put_varint(put_tag(end, TAG_NEGATIVE), ~(uint64_t)number);
}

void row_put(rpc_buffer *rows, rpc_heap *heap, const cell *cells, size_t count)
{
    size_t room = count * MAX_CELL_HEAD_BYTES;
    for (size_t i = 0; i < count; i++)
        room += cells[i].type == SQLITE_TEXT ? (size_t)cells[i].number + 1 : 0;
    uint8_t *end = rpc_buffer_extend(rows, heap, room);
    for (const cell *each = cells; each < cells + count; each++) {
        if (each->type == SQLITE_INTEGER) {
            end = put_number(end, each->number);
        } else if (each->type == SQLITE_TEXT) {
            end = put_tag(end, TAG_TEXT + (uint64_t)each->number);
            end = mempcpy(end, each->text, (size_t)each->number + 1);
        } else {
            end = put_tag(end, TAG_NULL);
        }
    }
    rows->size = (size_t)(end - rows->bytes);
}

void row_put_numbers(rpc_buffer *rows, rpc_heap *heap, const int64_t *numbers, size_t count)
{
    uint8_t *end = rpc_buffer_extend(rows, heap, count * MAX_CELL_HEAD_BYTES);
    for (size_t i = 0; i < count; i++)
        end = put_number(end, numbers[i]);
    rows->size = (size_t)(end - rows->bytes);
}

void row_put_columns(rpc_buffer *rows, rpc_heap *heap, sqlite3_stmt *query, int first_column)
{
    for (int i = first_column; i < sqlite3_column_count(query); i++) {
        cell value = sqlite3_column_type(query, i) == SQLITE_INTEGER
                         ? CELL_NUMBER(sqlite3_column_int64(query, i))
                         : cell_text((const char *)sqlite3_column_text(query, i));
        row_put(rows, heap, &value, 1);
    }
}

static inline cell take(const uint8_t **next)
{
    uint64_t head = take_varint(next), half = head >> 1;
    if (!(head & 1))
        return CELL_NUMBER((int64_t)half);
    if (half == TAG_NEGATIVE)
        return CELL_NUMBER((int64_t)~take_varint(next));
    if (half == TAG_NULL)
        return CELL_NULL;
    cell text = {SQLITE_TEXT, (int64_t)(half - TAG_TEXT), (const char *)*next};
    *next += text.number + 1;
    return text;
}

cell row_take(rpc_bytes *rows)
{
    const uint8_t *next = rows->bytes;
    cell value = take(&next);
    *rows = rpc_bytes_after(*rows, (size_t)(next - rows->bytes));
    return value;
}

bool row_bind(sqlite3_stmt *statement, int first, int count, int64_t *bound, rpc_bytes *rows)
{
    const uint8_t *next = rows->bytes, *end = next + rows->size;
    for (int i = first; i < first + count; i++) {
        if (next == end)
            return false;
        cell value = take(&next);
        if (value.type == SQLITE_TEXT)
            sqlite3_bind_text(statement, i, value.text, (int)value.number, SQLITE_STATIC);
        else if (value.type == SQLITE_NULL)
            sqlite3_bind_null(statement, i);
        else if (!bound || value.number < 0 || bound[i] != value.number)
            sqlite3_bind_int64(statement, i, value.number);
        if (bound)
            bound[i] = value.type == SQLITE_INTEGER ? value.number : -1;
    }
    *rows = (rpc_bytes){next, (size_t)(end - next)};
    return true;
}
