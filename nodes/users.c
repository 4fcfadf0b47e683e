#include "nodes/users.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const cluster_user *)left)->name, ((const cluster_user *)right)->name);
}

void cluster_users_sort(cluster_user *users, size_t count)
{
    qsort(users, count, sizeof *users, compare_names);
}

const cluster_user *cluster_users_find(const cluster_user *users, size_t count, const char *name)
{
    return count
               ? bsearch(&(cluster_user){.name = name}, users, count, sizeof *users, compare_names)
               : NULL;
}
