/* `files` and `users`: what HDFS holds at time 0, and who belongs to which groups. */
#include <stdlib.h>
#include <string.h>

#include "nodes/users.h"
#include "scenarios/engine/load/keys.h"

enum {
    MOST_FILE_MIB = 256, /* for `from` */
    MOST_REPLICAS = 512,
    MOST_BLOCKS = 10000,
    BLOCK_ALIGNMENT = 512,
};

const cluster_user *load_users(loader *self, const tree_entry *entry, size_t *count)
{
    *count = 0;
    if (!entry)
        return NULL;
    const tree *map = load_map(self, entry->value, "`users`");
    cluster_user *users = LOAD_ARRAY(self, cluster_user, map->count);
    TREE_FOREACH(each, map) {
        if (each->value->kind == TREE_REMOVED)
            continue;
        name_list groups = {0};
        for (size_t i = 0; i < load_item_count(each); i++) {
            tree_entry item = load_item(each, i);
            names_add(self->heap, &groups, load_text(self, &item));
        }
        users[(*count)++] = (cluster_user){each->key->text, groups.names, groups.count};
    }
    cluster_users_sort(users, *count);
    return users;
}

/* Always octal, with or without a leading 0, as chmod reads it. */
static int32_t load_mode(loader *self, const tree_entry *entry)
{
    const char *text = load_text(self, entry);
    const char *digits = strncmp(text, "0o", 2) == 0 ? text + 2 : text;
    char *end;
    long mode = strtol(digits, &end, 8);
    if (*end || end == digits || mode < 0 || mode > 01777)
        load_refuse(self, entry->value, "`%.80s` is not an octal mode, such as 644 or 1777", text);
    return (int32_t)mode;
}

static rpc_bytes read_local_file(loader *self, const tree_entry *entry, const char *scenario_path)
{
    const char *path = load_beside(self, scenario_path, load_exact_text(self, entry));
    rpc_bytes content = load_read_file(self, entry->value->place, path, MOST_FILE_MIB << 20);
    if (content.size > MOST_FILE_MIB << 20)
        load_refuse(self, entry->value, "a file to preload is at most %d MiB", MOST_FILE_MIB);
    return content;
}

static void load_content(loader *self, const fields *given, const char *scenario_path,
                         initial_file *file)
{
    static const key_id of_a_file[] = {KEY_CONTENT, KEY_FROM, KEY_SIZE, KEY_REPLICATION,
                                       KEY_BLOCK_SIZE};
    const tree_entry *const *of = given->of;
    for (size_t i = 0; file->is_directory && i < RPC_COUNT(of_a_file); i++)
        if (of[of_a_file[i]])
            load_refuse(self, of[of_a_file[i]]->key, "a directory has no `%s`",
                        key_name(of_a_file[i]));
    fields_exclude(self, given, KEY_CONTENT, KEY_FROM);
    fields_exclude(self, given, KEY_CONTENT, KEY_SIZE);
    fields_exclude(self, given, KEY_FROM, KEY_SIZE);
    rpc_bytes content = {0};
    if (of[KEY_FROM]) {
        content = read_local_file(self, of[KEY_FROM], scenario_path);
    } else if (of[KEY_CONTENT]) {
        const tree *value = of[KEY_CONTENT]->value;
        const char *text =
            value->kind == TREE_TEXT ? value->text : load_exact_text(self, of[KEY_CONTENT]);
        content = (rpc_bytes){(const uint8_t *)text, strlen(text)};
    }
    file->content = content.bytes;
    file->size_bytes = of[KEY_SIZE] ? (uint64_t)load_size_bytes(self, of[KEY_SIZE]) : content.size;
    if (of[KEY_REPLICATION])
        file->replication = (uint32_t)load_count(self, of[KEY_REPLICATION], 1, MOST_REPLICAS);
    if (!of[KEY_BLOCK_SIZE])
        return;
    file->block_bytes = (uint64_t)load_size_bytes(self, of[KEY_BLOCK_SIZE]);
    if (!file->block_bytes || file->block_bytes % BLOCK_ALIGNMENT ||
        file->size_bytes > file->block_bytes * MOST_BLOCKS)
        load_refuse(self, of[KEY_BLOCK_SIZE]->value,
                    "`block_size` must be a multiple of %d that gives at most %d blocks",
                    BLOCK_ALIGNMENT, MOST_BLOCKS);
}

typedef struct claimed_path {
    rpc_map_entry entry;
    bool is_directory, is_listed;
} claimed_path;

static void claim_path(loader *self, rpc_map *claimed, const tree *at, const char *path,
                       size_t length, claimed_path wanted)
{
    claimed_path *earlier = rpc_map_find(claimed, path, length);
    if (!earlier)
        rpc_map_add(claimed, self->heap, rpc_copy(self->heap, &wanted, sizeof wanted), path,
                    length);
    else if (earlier->is_directory != wanted.is_directory)
        load_refuse(self, at, "`%.*s` is both a file and a directory", (int)length, path);
    else if (wanted.is_listed)
        load_refuse(self, at,
                    earlier->is_listed ? "`%.*s` is listed twice"
                                       : "list `%.*s` before what it holds",
                    (int)length, path);
}

/* A path that could not be made would otherwise be missing without a word. */
static void check_path(loader *self, rpc_map *claimed, const tree *at, const initial_file *file)
{
    const char *path = file->path;
    if (!path[1])
        claim_path(self, claimed, at, path, 1,
                   (claimed_path){.is_directory = true, .is_listed = true});
    for (const char *name = path + 1; path[1] && name[-1];) {
        size_t length = strcspn(name, "/");
        bool is_dots = length <= 2 && strspn(name, ".") == length;
        if (is_dots || memchr(name, ':', length) ||
            (length == strlen(".snapshot") && strncmp(name, ".snapshot", length) == 0))
            load_refuse(self, at, "`%.*s` is not a name that HDFS allows", (int)length, name);
        bool is_last = !name[length];
        claim_path(
            self, claimed, at, path, (size_t)(name - path) + length,
            (claimed_path){.is_directory = !is_last || file->is_directory, .is_listed = is_last});
        name += length + 1;
    }
}

static initial_file load_file(loader *self, const tree_entry *item, const char *scenario_path,
                              rpc_map *claimed)
{
    fields given = {.at = item->value, .shape = SHAPE_FILE, .of[KEY_PATH] = item};
    if (item->value->kind == TREE_MAP)
        given = fields_read(self, item->value, SHAPE_FILE);
    const tree_entry *const *of = given.of;
    const tree_entry *path_entry = fields_need(self, &given, KEY_PATH);
    char *path = rpc_copy_text(self->heap, load_path(self, path_entry));
    char *last = path + strlen(path) - 1;
    initial_file file = {
        .path = path,
        .owner = of[KEY_OWNER] ? load_text(self, of[KEY_OWNER]) : NULL,
        .group = of[KEY_GROUP] ? load_text(self, of[KEY_GROUP]) : NULL,
        .mode = of[KEY_MODE] ? load_mode(self, of[KEY_MODE]) : -1,
        .is_directory = *last == '/' || (of[KEY_DIRECTORY] && load_bool(self, of[KEY_DIRECTORY])),
    };
    if (*last == '/' && last != path)
        *last = '\0';
    check_path(self, claimed, path_entry->value, &file);
    load_content(self, &given, scenario_path, &file);
    return file;
}

static bool has_role_named(const node_layout *layout, const char *name)
{
    const node_group *group = layout->groups;
    while (group && (group->addresses || strcmp(group->role->name, name) != 0))
        group = group->next;
    return group != NULL;
}

void load_files(loader *self, const tree_entry *entry, const char *scenario_path)
{
    node_layout *layout = &self->loaded->layout;
    layout->file_count = load_item_count(entry);
    initial_file *files = LOAD_ARRAY(self, initial_file, layout->file_count);
    layout->files = files;
    rpc_map claimed = {0};
    bool has_namenode = has_role_named(layout, "namenode");
    bool has_datanode = has_role_named(layout, "datanode");
    for (size_t i = 0; i < layout->file_count; i++) {
        tree_entry item = load_item(entry, i);
        files[i] = load_file(self, &item, scenario_path, &claimed);
        if (!has_namenode || (files[i].size_bytes && !has_datanode))
            load_refuse(self, item.value,
                        "this needs a group of the cluster's own with the role %s",
                        has_namenode ? "datanode" : "namenode");
    }
    rpc_map_clear(&claimed, rpc_free);
}
