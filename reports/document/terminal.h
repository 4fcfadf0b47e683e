/* Plain text, wrapped to 100 columns. These take clean text, and need text_enter_locale. */
#ifndef REPORTS_DOCUMENT_TERMINAL_H
#define REPORTS_DOCUMENT_TERMINAL_H

#include "reports/document/document.h"

typedef struct terminal {
    rpc_heap *heap;
    FILE *out;
    bool colour;
} terminal;

/* The badge has at most four letters, and may be empty. */
void terminal_verdict(const terminal *screen, sheet_tone tone, const char *badge, const char *text);
void terminal_finding(const terminal *screen, sheet_tone tone, const char *text);
void terminal_sheet(const terminal *screen, const sheet *table);
/* For a document with no charts. */
void document_print(document *page, FILE *out, bool colour);

#endif
