/* Users' text, made fit to show. */
#ifndef REPORTS_DOCUMENT_TEXT_H
#define REPORTS_DOCUMENT_TEXT_H

#include <locale.h>
#include <stdio.h>

#include "rpc/heap.h"

/* Makes this thread read text as UTF-8 and write numbers the C way until text_leave_locale, which
 * takes the result. The functions below need that. */
locale_t text_enter_locale(void);
void text_leave_locale(locale_t previous);

/* A copy in which line breaks and tabs are spaces, and other control characters and invalid bytes
 * are '?'. NULL gives "". */
char *text_clean(rpc_heap *heap, const char *raw);

/* These take clean text, and measure it in terminal columns. */
size_t text_width(const char *text);
/* How many bytes from the start fit in `width`. */
size_t text_fit(const char *text, size_t width);
/* The text itself, or a shorter copy that ends in "...". */
const char *text_shorten(rpc_heap *heap, const char *text, size_t width);

/* A Java class without its package; it points into `name`. */
const char *text_short_class(const char *name);

/* "1,234,567" */
char *text_count(rpc_heap *heap, int64_t count);
/* "1 op", "1,234 ops" */
char *text_amount(rpc_heap *heap, int64_t count, const char *noun);
char *text_duration(rpc_heap *heap, int64_t duration_us);
void text_write_html(FILE *out, const char *text);

#endif
