/* A workload line with an `audit_log`. */
#include <inttypes.h>
#include <strings.h>

#include "nodes/client/audit/log.h"
#include "nodes/hadoop.h"
#include "nodes/users.h"
#include "scenarios/engine/load/keys.h"

static const char *checksum_text(loader *self, const audit_log *log)
{
    return rpc_format(self->heap, "xxh3-%016" PRIx64, log->checksum);
}

/* So that chaos and expectations know its ops. */
static void list_ops(loader *self, const audit_log *log, workload_line *line)
{
    rpc_buffer steps = {0};
    for (size_t i = 0; audit_commands[i].logged_as; i++)
        if (log->used_commands >> i & 1)
            rpc_buffer_append(&steps, self->heap, &(workload_step){.op = &audit_commands[i].op},
                              sizeof(workload_step));
    line->steps = (const void *)steps.bytes;
    line->step_count = steps.size / sizeof(workload_step);
}

void load_audit_log(loader *self, const fields *given, const node_group *group, workload_line *line)
{
    const tree_entry *file = given->of[KEY_AUDIT_LOG];
    const tree_entry *speed = given->of[KEY_SPEED], *checksum = given->of[KEY_CHECKSUM];
    if (!layout_find_role(&self->loaded->layout, &namenode_role))
        load_refuse(self, file->key, "`audit_log` needs a group with the role namenode");
    if (group->count > 1 || group->threads > 1)
        load_refuse(self, file->key,
                    "one client plays every user and host of an `audit_log`, so give it a group "
                    "without `count` and `threads`");
    audit_log *log = RPC_NEW(self->heap, audit_log);
    log->path = load_beside(self, self->loaded->path, load_exact_text(self, file));
    log->speed_ppm = speed ? load_factor_ppm(self, speed) : RPC_PPM;
    line->pace = PACE_LOGGED;
    line->log = log;
    rpc_problem problem;
    if (!audit_survey(log, line, self->heap, &problem))
        load_refuse(self, file->value, "%s", problem.text);
    if (checksum && strcasecmp(load_text(self, checksum), checksum_text(self, log)) != 0)
        load_refuse(self, checksum->value, "the audit log %s has changed: its checksum is now %s",
                    log->path, checksum_text(self, log));
    list_ops(self, log, line);
}

static void add_superusers(loader *self, const audit_log *log)
{
    node_layout *layout = &self->loaded->layout;
    const char *supergroup =
        conf_text(layout_find_role(layout, &namenode_role)->conf, CONF_DFS_SUPERGROUP);
    cluster_user *users =
        LOAD_ARRAY(self, cluster_user, layout->user_count + rpc_map_count(&log->users));
    for (size_t i = 0; i < layout->user_count; i++)
        users[i] = layout->users[i];
    size_t listed = layout->user_count;
    for (const audit_count *each = rpc_map_first(&log->users); each; each = rpc_map_next(each)) {
        cluster_user *user = (cluster_user *)cluster_users_find(users, listed, each->name);
        user = user ? user : &users[layout->user_count++];
        name_list groups = {0};
        for (size_t i = 0; i < user->group_count; i++)
            names_add(self->heap, &groups, user->groups[i]);
        names_add(self->heap, &groups, supergroup);
        *user = (cluster_user){each->name, groups.names, groups.count};
    }
    cluster_users_sort(users, layout->user_count);
    layout->users = users;
}

static const tree *with_checksum(loader *self, const tree *root, const node_group *group,
                                 size_t index)
{
    const tree *groups = key_value(root, KEY_NODES);
    const tree_entry *written = tree_find(groups, group->name);
    const tree_entry *workload = tree_find(written->value, key_name(KEY_WORKLOAD));
    const tree *line = load_item(workload, index).value;
    line = key_put(self, line, KEY_CHECKSUM,
                   tree_text(self, checksum_text(self, group->workload[index].log), line->place));
    const tree *lines = workload->value->kind == TREE_LIST
                            ? tree_replace(self, workload->value, index, (tree_entry){NULL, line})
                            : line;
    tree_entry changed = {written->key, key_put(self, written->value, KEY_WORKLOAD, lines)};
    return key_put(self, root, KEY_NODES, tree_put(self, groups, changed));
}

const tree *load_admit_audit_logs(loader *self, const tree *root)
{
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next) {
        for (size_t i = 0; i < group->workload_count; i++) {
            if (!group->workload[i].log)
                continue;
            self->loaded->has_audit_log = true;
            add_superusers(self, group->workload[i].log);
            root = with_checksum(self, root, group, i);
        }
    }
    return root;
}
