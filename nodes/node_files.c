/* What an operator has changed on a node's machine since the run began. */
#include "nodes/node.h"
#include "nodes/users.h"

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
    return cluster_users_find(files->users, files->user_count, name);
}

/* What a node's `files` points to. Earlier ones last too, since a process may still use them. */
typedef struct edited_files {
    node_files files;
    const node_files *before;
    const node_edit *edit;
} edited_files;

void node_edit_files(node *self, const node_edit *edit)
{
    /* A fault goes through a group in order, so thousands of nodes can share one result. */
    const edited_files *neighbours =
        self->index ? (const edited_files *)node_at(self, self->group, self->index - 1)->files
                    : NULL;
    if (neighbours && neighbours->edit == edit && neighbours->before == self->files) {
        self->files = &neighbours->files;
        return;
    }
    rpc_heap *heap = &self->host.loop->heap;
    node_files before = node_files_now(self);
    conf *settings = conf_create(heap, before.conf);
    for (size_t i = 0; i < edit->setting_count; i++) {
        rpc_problem problem;
        conf_set(settings, edit->settings[i].name, edit->settings[i].value, &problem);
    }
    cluster_user *users = rpc_alloc(heap, (before.user_count + edit->user_count) * sizeof *users);
    node_files after = {settings, users, 0};
    node_files edited = {.users = edit->users, .user_count = edit->user_count};
    for (size_t i = 0; i < before.user_count; i++)
        if (!node_files_user(&edited, before.users[i].name))
            users[after.user_count++] = before.users[i];
    for (size_t i = 0; i < edit->user_count; i++)
        users[after.user_count++] = edit->users[i];
    cluster_users_sort(users, after.user_count);
    self->files = rpc_copy(heap, &(edited_files){after, self->files, edit}, sizeof(edited_files));
}
