/* Why something that a user asked for could not be done. */
#ifndef RPC_PROBLEM_H
#define RPC_PROBLEM_H

#include "rpc/base.h"

typedef enum rpc_exit_status {
    RPC_EXIT_OK = 0,
    RPC_EXIT_FAILED = 1,  /* a check did not hold */
    RPC_EXIT_INPUT = 2,   /* bad usage or input */
    RPC_EXIT_MACHINE = 3, /* disk, port, missing program */
} rpc_exit_status;

typedef struct rpc_problem {
    rpc_exit_status status;
    char text[1024];
} rpc_problem;

/* Fills `problem` and returns false, so that a failing function can end with one statement. */
bool rpc_fail(rpc_problem *problem, rpc_exit_status status, const char *format, ...)
    RPC_PRINTF(3, 4);

#endif
