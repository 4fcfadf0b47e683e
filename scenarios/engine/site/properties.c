/* Which definition of a name stands, and what its ${} expand to: Hadoop's Configuration. */
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenarios/engine/site/site.h"
#include "scenarios/engine/site/xml.h"

enum {
    MOST_SUBSTITUTIONS = 20, /* Hadoop's */
};

typedef struct site_file {
    const char *name;
    site_side side;
    const char *prefix; /* of the keys that the file is read for */
} site_file;

static const site_file files[] = {
    {"core-site.xml", SITE_BOTH, ""},
    {"hdfs-site.xml", SITE_HDFS, ""},
    {"yarn-site.xml", SITE_YARN, ""},
    {"hadoop-policy.xml", SITE_BOTH, "security."},
    {"capacity-scheduler.xml", SITE_YARN, "yarn.scheduler.capacity."},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns whether the text, which is borrowed, is new to the set. */
static bool add_once(site_conf *self, rpc_map *set, const char *text)
{
    if (rpc_map_find(set, text, strlen(text)))
        return false;
    rpc_map_add(set, self->heap, RPC_NEW(self->heap, rpc_map_entry), text, strlen(text));
    return true;
}

void site_note(site_conf *self, name_list *notes, const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *cause = rpc_vformat(self->heap, format, arguments);
    va_end(arguments);
    const char *note = rpc_format(self->heap, "%s: %s", place, cause);
    if (add_once(self, &self->said, note))
        names_add(self->heap, notes, note);
}

static site_property *find(const site_conf *self, site_side side, const char *name)
{
    name = site_current_name(name);
    return rpc_map_find(&self->properties[side], name, strlen(name));
}

static void define(site_conf *self, site_side side, const site_definition *given,
                   bool is_only_variable)
{
    site_property *known = find(self, side, given->name);
    if (known && is_only_variable && !known->is_only_variable)
        return;
    if (!known) {
        known = RPC_NEW(self->heap, site_property);
        known->name = site_current_name(given->name);
        known->place = given->place;
        known->is_only_variable = is_only_variable;
        rpc_map_add(&self->properties[side], self->heap, known, known->name, strlen(known->name));
    }
    if (given->value && !known->is_final) {
        known->value = given->value;
        known->place = given->place;
    } else if (given->value && (!known->value || strcmp(given->value, known->value) != 0)) {
        site_note(self, &self->warnings, given->place, "this `%s` has no effect: it is final at %s",
                  given->name, known->place);
    }
    known->is_final |= given->is_final;
}

static bool read_file(site_conf *self, const site_file *file, rpc_problem *problem)
{
    rpc_buffer found = {0};
    if (!site_xml_read(self->heap, self->folder, file->name, &found, problem))
        return false;
    const site_definition *definitions = (const void *)found.bytes;
    for (size_t i = 0; i < found.size / sizeof *definitions; i++)
        for (site_side side = 0; side < SITE_BOTH; side++)
            if (file->side == side || file->side == SITE_BOTH)
                define(self, side, &definitions[i],
                       !starts_with(definitions[i].name, file->prefix));
    self->has_yarn_file |= file->side == SITE_YARN && !*file->prefix && found.size;
    rpc_buffer_free(&found);
    return true;
}

site_conf *site_read(rpc_heap *heap, const char *folder, rpc_problem *problem)
{
    site_conf *self = RPC_NEW(heap, site_conf);
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    *self = (site_conf){.heap = heap,
                        .folder = rpc_format(heap, "%.*s", (int)length, folder),
                        .defaults = conf_create(heap, NULL)};
    struct stat status;
    if (stat(rpc_format(heap, "%s/.", folder), &status) != 0) {
        rpc_fail(problem, RPC_EXIT_INPUT, "%s: cannot read the folder of site files: %s", folder,
                 strerror(errno));
        return NULL;
    }
    bool has_file = false;
    for (const site_file *file = files; file < files + RPC_COUNT(files); file++) {
        if (lstat(rpc_format(heap, "%s/%s", folder, file->name), &status) != 0)
            continue;
        has_file = true;
        if (!read_file(self, file, problem))
            return NULL;
    }
    if (!has_file)
        rpc_fail(problem, RPC_EXIT_INPUT,
                 "%s: the folder has no core-site.xml, hdfs-site.xml or yarn-site.xml", folder);
    return has_file ? self : NULL;
}

/* Those of modelled keys, and a few more that sites refer to. */
static const char *default_of(site_conf *self, const char *name)
{
    static const char *const others[][2] = {
        {"fs.defaultFS", "file:///"},
        {"hadoop.tmp.dir", "/tmp/hadoop-${user.name}"},
        {"yarn.nodemanager.hostname", "0.0.0.0"},
        {"yarn.resourcemanager.ha.enabled", "false"},
        {"yarn.resourcemanager.hostname", "0.0.0.0"},
        /* Without site files, rpcsim decides these by the number of masters. */
        {"dfs.ha.automatic-failover.enabled", "false"},
        {"yarn.resourcemanager.ha.automatic-failover.enabled", "true"},
        {"yarn.resourcemanager.recovery.enabled", "false"},
    };
    name = site_current_name(name);
    for (size_t i = 0; i < RPC_COUNT(others); i++)
        if (strcmp(name, others[i][0]) == 0)
            return others[i][1];
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++)
        if (key != CONF_DFS_FENCING_METHODS && strcmp(name, conf_key_name(key)) == 0)
            return conf_text(self->defaults, key);
    return NULL;
}

/* NAME, NAME-DEFAULT, or NAME:-DEFAULT, which also stands in for an empty value. */
static const char *from_environment(char *name)
{
    char *dash = strchr(name, '-');
    if (!dash)
        return getenv(name);
    bool has_colon = dash > name && dash[-1] == ':';
    dash[-has_colon] = '\0';
    const char *value = getenv(name);
    return !value || (has_colon && !*value) ? dash + 1 : value;
}

static const char *variable(site_conf *self, site_side side, const char *name)
{
    const char *value = NULL;
    if (starts_with(name, "env."))
        value = from_environment(rpc_copy_text(self->heap, name + strlen("env.")));
    bool is_home = strcmp(name, "user.home") == 0;
    const struct passwd *user =
        is_home || strcmp(name, "user.name") == 0 ? getpwuid(getuid()) : NULL;
    if (user)
        value = is_home ? user->pw_dir : user->pw_name;
    const site_property *property = find(self, side, name);
    if (!value && property)
        value = property->value;
    return value ? value : default_of(self, name);
}

/* The first ${NAME} whose name has no space or `$`, and its length. */
static const char *find_reference(const char *text, size_t *length)
{
    for (const char *start = text; (start = strstr(start, "${")); start++) {
        *length = strlen("${") + strcspn(start + strlen("${"), "} $") + 1;
        if (*length > strlen("${}") && start[*length - 1] == '}')
            return start;
    }
    return NULL;
}

/* Configuration.substituteVars. */
static const char *expand(site_conf *self, site_side side, const site_property *property)
{
    const char *text = property->value;
    for (int step = 0; step < MOST_SUBSTITUTIONS; step++) {
        size_t length;
        const char *start = find_reference(text, &length);
        if (!start)
            return text;
        const char *name = rpc_format(self->heap, "%.*s", (int)length - 3, start + strlen("${"));
        const char *value = variable(self, side, name);
        if (!value)
            return text;
        if (memmem(value, strlen(value), start, length))
            return property->value;
        self->expanded_bytes += strlen(text) + strlen(value);
        if (self->expanded_bytes > (size_t)SITE_MOST_MIB << 20) {
            site_note(self, &self->errors, property->place,
                      "at `%s`, expanding ${} has made over %d MiB of text", property->name,
                      SITE_MOST_MIB);
            return property->value;
        }
        site_mark_used(self, site_current_name(name));
        text = rpc_format(self->heap, "%.*s%s%s", (int)(start - text), text, value, start + length);
    }
    site_note(self, &self->errors, property->place,
              "`%s` takes %d or more ${} substitutions, which Hadoop refuses; is there a cycle?",
              property->name, MOST_SUBSTITUTIONS);
    return property->value;
}

site_value site_get(site_conf *self, site_side side, const char *name)
{
    const site_property *found = find(self, side, name);
    if (!found || !found->value || found->is_only_variable)
        return (site_value){0};
    site_mark_used(self, found->name);
    return (site_value){expand(self, side, found), found};
}

site_side site_side_of(const char *name)
{
    if (starts_with(name, "dfs.") || starts_with(name, "ha."))
        return SITE_HDFS;
    return starts_with(name, "yarn.") || starts_with(name, "hadoop.zk.") ? SITE_YARN : SITE_BOTH;
}

const char *site_lookup(site_conf *self, const char *name)
{
    site_side side = site_side_of(site_current_name(name)) == SITE_YARN ? SITE_YARN : SITE_HDFS;
    site_value value = site_get(self, side, name);
    if (!value.text) {
        value = site_get(self, side == SITE_YARN ? SITE_HDFS : SITE_YARN, name);
        if (value.text && site_side_of(value.from->name) != SITE_BOTH)
            site_note(self, &self->warnings, value.from->place,
                      "the daemons that use `%s` do not read this file", name);
    }
    site_property fallback = {.name = name, .value = default_of(self, name), .place = self->folder};
    return value.text || !fallback.value ? value.text : expand(self, side, &fallback);
}

void site_mark_used(site_conf *self, const char *name)
{
    add_once(self, &self->used, name);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

name_list site_ignored(site_conf *self)
{
    name_list ignored = {0};
    rpc_map listed = {0};
    for (site_side side = 0; side < SITE_BOTH; side++)
        for (site_property *each = rpc_map_first(&self->properties[side]); each;
             each = rpc_map_next(each))
            if (!rpc_map_find(&self->used, each->name, strlen(each->name)) &&
                add_once(self, &listed, each->name))
                names_add(self->heap, &ignored, each->name);
    if (ignored.count)
        qsort((void *)ignored.names, ignored.count, sizeof *ignored.names, by_text);
    return ignored;
}
