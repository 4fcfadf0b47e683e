/* cmocka, with the headers that it needs before it, and a scratch folder. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rpc/heap.h"

/* The path of `name` in a folder of this process's own, which is removed at exit. */
const char *scratch_path(const char *name);
/* Writes a scratch file and returns its path. */
const char *scratch_file(const char *name, const char *text);
/* A file's whole text, on `heap`. */
char *read_text(rpc_heap *heap, const char *path);

/* What this process has from malloc. Under ASan it does not change. */
size_t allocated_bytes(void);

#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *part, const char *file, int line);

#endif
