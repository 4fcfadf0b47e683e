/* One site file and those that it includes, read as Hadoop's Configuration.Parser reads them. */
#ifndef SCENARIOS_ENGINE_SITE_XML_H
#define SCENARIOS_ENGINE_SITE_XML_H

#include "rpc/heap.h"
#include "rpc/problem.h"

enum {
    SITE_MOST_MIB = 16, /* of a file with all that it includes, and again with entities expanded */
    SITE_MOST_INCLUDES = 256,
    SITE_MOST_INCLUDE_DEPTH = 16,
};

typedef struct site_definition {
    const char *name;
    const char *value; /* as written; NULL if it has none */
    const char *place; /* "file:line" */
    bool is_final;
} site_definition;

/* Appends the definitions of the file `name` in `folder`, in order. They belong to `heap`. */
bool site_xml_read(rpc_heap *heap, const char *folder, const char *name, rpc_buffer *definitions,
                   rpc_problem *problem);

#endif
