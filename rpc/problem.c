#include "rpc/problem.h"

#include <stdarg.h>
#include <stdio.h>

bool rpc_fail(rpc_problem *problem, rpc_exit_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    problem->status = status;
    return false;
}
