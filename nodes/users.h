/* The cluster's group database: an array of users in order of name, each name once. */
#ifndef NODES_USERS_H
#define NODES_USERS_H

#include "nodes/layout.h"

void cluster_users_sort(cluster_user *users, size_t count);
/* NULL for a user who is not listed. */
const cluster_user *cluster_users_find(const cluster_user *users, size_t count, const char *name);

#endif
