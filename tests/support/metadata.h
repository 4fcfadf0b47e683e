/* A small namespace with several users, for tests of permissions, xattrs, ACLs and snapshots:
 * alice is in staff, bob in staff and ops, admin in the supergroup, and eve in no group. */
#ifndef TESTS_SUPPORT_METADATA_H
#define TESTS_SUPPORT_METADATA_H

#include "nodes/hdfs/fs/inode.h"
#include "proto/hdfs_client.pb-c.h"
#include "tests/support/testing.h"

/* The set-up makes /d (alice:staff 755) with a file f (alice:staff 640). The tear-down fails on a
 * leak. */
int metadata_set_up(void **state);
int metadata_tear_down(void **state);
#define METADATA_TEST(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, metadata_set_up, metadata_tear_down)

extern fs_call metadata_call;
extern conf *metadata_conf;

/* Adds an inode of the group staff, with no checks. A name that ends in a slash makes a directory.
 */
fs_inode *metadata_add(const char *path, const char *owner, uint32_t mode);

/* Runs an operation. The response is NULL if it threw. After each change the tree is replaced by
 * one loaded from its image, so every test also shows that its state survives a checkpoint. */
const void *metadata_run(const char *user, fs_operation *operation, const void *request);
/* "ok", or the short name of the exception. */
const char *metadata_outcome(const void *response);

#define RUN(user, operation, Type, ...)                                                            \
    ((const Hdfs__##Type##Response *)metadata_run(user, operation,                                 \
                                                  &(Hdfs__##Type##Request){__VA_ARGS__}))
#define EXPECT(outcome, response) assert_string_equal(metadata_outcome(response), outcome)
#define DENIED "AccessControlException"

/* NULL if there is no such path. */
const Hdfs__HdfsFileStatus *metadata_status(char *path);
const void *metadata_chmod(const char *user, char *path, uint32_t mode);
const void *metadata_access(const char *user, char *path, unsigned actions);
const void *metadata_delete(const char *user, char *path);
const void *metadata_rename(const char *user, char *from, char *to);

#endif
