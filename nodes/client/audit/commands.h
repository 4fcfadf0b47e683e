/* The commands of an audit log that can be replayed, and the call that each one stands for. */
#ifndef NODES_CLIENT_AUDIT_COMMANDS_H
#define NODES_CLIENT_AUDIT_COMMANDS_H

#include "nodes/client/audit/line.h"
#include "nodes/layout.h"
#include "rpc/arena.h"

typedef enum audit_effect {
    AUDIT_LOOKS_UP, /* succeeds whether or not the path exists */
    AUDIT_NEEDS_PATH,
    AUDIT_NEEDS_FILE,
    AUDIT_REOPENS, /* takes the file's lease */
    AUDIT_MAKES_DIRECTORY,
    AUDIT_MAKES_FILE,
    AUDIT_DELETES,
    AUDIT_RENAMES,
} audit_effect;

typedef struct audit_request {
    const audit_record *record;
    const conf *settings;
    char *client_name;
    rpc_arena *arena;
} audit_request;

typedef struct audit_command {
    workload_op op; /* named after its method; it has no `start` */
    const char *logged_as;
    audit_effect effect;
    bool is_completed; /* `complete` follows, which a NameNode does not log */
    const ProtobufCMessageDescriptor *request;               /* whose first field is the path */
    void (*fill)(void *message, const audit_request *asked); /* the other fields; or NULL */

} audit_command;

/* Ends with a row whose `logged_as` is NULL. */
extern const audit_command audit_commands[];

/* NULL if it cannot be replayed. */
const audit_command *audit_command_of(const audit_record *record);
/* In the arena. It borrows from the record. */
void *audit_make_request(const audit_command *command, const audit_request *asked);

#endif
