/* One line of a NameNode's hdfs-audit.log. This part needs no file and keeps no state. */
#ifndef NODES_CLIENT_AUDIT_LINE_H
#define NODES_CLIENT_AUDIT_LINE_H

#include "rpc/base.h"

enum {
    AUDIT_MOST_COMMAND_BYTES = 48
};

/* The strings point into the line. */
typedef struct audit_record {
    int64_t time_ms; /* since 1970, taking the log's zone for UTC */
    bool allowed;
    const char *user;          /* the effective user, without a principal's host and realm */
    const char *address;       /* of the client */
    const char *command;       /* letters, digits and `_` */
    bool overwrites, to_trash; /* the options of a rename */
    bool has_options;
    char *source, *destination; /* unescaped; "null" if there is none */
    const char *owner, *group;  /* NULL if the line gives no `perm` */
    uint32_t mode;
} audit_record;

/* Takes any text, and changes it. False unless it is a whole audit record with a time. */
bool audit_parse_line(char *line, audit_record *record);

#endif
