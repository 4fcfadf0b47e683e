/* What an operator has changed on a node's machine since the run began. */
#include <string.h>

#include "nodes/node.h"

static node_files edited_or_first(const node *self, const node_files *edited)
{
    const node_layout *layout = self->cluster->layout;
    return edited ? *edited : (node_files){self->group->conf, layout->users, layout->user_count};
}

node_files node_files_now(const node *self)
{
    return edited_or_first(self, self->files);
}

node_files node_files_at_start(const node *self)
{
    return edited_or_first(self, self->files_at_start);
}

const cluster_user *node_files_user(const node_files *files, const char *name)
{
    for (size_t i = 0; i < files->user_count; i++)
        if (strcmp(files->users[i].name, name) == 0)
            return &files->users[i];
    return NULL;
}

/* The earlier files are left as they are, since a process may still be using them. */
void node_edit_files(node *self, const node_edit *edit)
{
    node_files before = node_files_now(self);
    conf *settings = conf_create(&self->disk, before.conf);
    for (size_t i = 0; i < edit->setting_count; i++) {
        rpc_problem problem;
        conf_set(settings, edit->settings[i].name, edit->settings[i].value, &problem);
    }
    cluster_user *users =
        rpc_alloc(&self->disk, (before.user_count + edit->user_count) * sizeof *users);
    node_files after = {settings, users, 0};
    node_files edited = {.users = edit->users, .user_count = edit->user_count};
    for (size_t i = 0; i < before.user_count; i++)
        if (!node_files_user(&edited, before.users[i].name))
            users[after.user_count++] = before.users[i];
    for (size_t i = 0; i < edit->user_count; i++)
        users[after.user_count++] = edit->users[i];
    self->files = rpc_copy(&self->disk, &after, sizeof after);
}
