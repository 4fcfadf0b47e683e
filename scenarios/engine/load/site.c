/* `hadoop_conf`. The site's modelled keys are written into the tree as if the scenario had them, so
 * that what is stored, replayed and shrunk needs no site files and holds nothing else of them. */
#include "scenarios/engine/site/site.h"

#include "nodes/hadoop.h"
#include "scenarios/engine/load/keys.h"

typedef struct merger {
    loader *loader;
    const site_conf *site;
    const tree *root;
} merger;

static bool has_role(const tree *group, const node_role *role)
{
    const tree *named = key_value(group, KEY_ROLE);
    return named && named->kind == TREE_TEXT && strcasecmp(named->text, role->name) == 0;
}

static bool calls(const loader *self, const tree *workload, const node_role *server)
{
    /* A `mix` has its ops as keys. */
    for (size_t i = 0; workload && i < workload->count; i++)
        if (calls(self, workload->entries[i].key, server) ||
            calls(self, workload->entries[i].value, server))
            return true;
    if (!workload || workload->kind != TREE_TEXT)
        return false;
    for (const workload_op *const *op = self->catalog->ops; *op; op++)
        if ((*op)->server == server && strcasecmp((*op)->name, workload->text) == 0)
            return true;
    return false;
}

static site_side side_of_group(const loader *self, const tree *group)
{
    const tree *workload = key_value(group, KEY_WORKLOAD);
    bool is_yarn =
        has_role(group, &resourcemanager_role) || has_role(group, &nodemanager_role) ||
        (calls(self, workload, &resourcemanager_role) && !calls(self, workload, &namenode_role));
    return is_yarn ? SITE_YARN : SITE_HDFS;
}

/* Whether a `conf` of the scenario wins over the setting that would be written as `name`. */
static bool overrides(loader *self, const tree *written, const site_setting *setting,
                      const char *name)
{
    if (!written || written->kind != TREE_MAP)
        return false;
    bool takes_suffix = conf_key_takes_suffix(setting->key);
    for (size_t i = 0; takes_suffix && i < written->count; i++) {
        const char *part;
        if (conf_find(self->heap, written->entries[i].key->text, &part) == setting->key && !part)
            return true;
    }
    return tree_find(written, name) != NULL;
}

/* The site's masters are the group's nodes, in order, whatever their ids. */
static const char *name_in_group(const merger *self, const site_setting *setting,
                                 const tree_entry *group)
{
    if (!setting->master || !group || !group->key)
        return setting->name;
    bool is_hdfs = setting->side == SITE_HDFS;
    if (!has_role(group->value, is_hdfs ? &namenode_role : &resourcemanager_role))
        return NULL;
    return rpc_format(self->loader->heap, "%s%s.%s%u", setting->name, is_hdfs ? ".site" : "",
                      group->key->text, setting->master);
}

/* Over TCP, Kerberos would open the site's keytabs and call its KDC. Only a scenario may ask that.
 */
static void keep_from_kdc(loader *self, const site_setting *setting)
{
    const char *why = "over TCP, rpcsim does not log in to a site's own Kerberos realm; set "
                      "hadoop.security.authentication in the scenario, to simple or to kerberos";
    if (self->is_for_serving)
        load_refuse_at(self, (tree_place){.origin = setting->place}, "%s", why);
    self->loaded->why_not_over_tcp = rpc_format(self->heap, "%s: %s", setting->place, why);
}

/* Returns the group, or without one the root, with the side's settings before its own. */
static const tree *with_settings(const merger *self, const tree_entry *group, site_side side)
{
    loader *load = self->loader;
    const tree *owner = group ? group->value : self->root;
    const tree *own = key_value(owner, KEY_CONF);
    if (owner->kind != TREE_MAP || (own && (own->kind == TREE_TEXT || own->kind == TREE_LIST)))
        return owner;
    rpc_buffer entries = {0};
    for (size_t i = 0; i < self->site->setting_count; i++) {
        const site_setting *setting = &self->site->settings[i];
        const char *name = setting->side == side ? name_in_group(self, setting, group) : NULL;
        if (!name || overrides(load, own, setting, name) ||
            overrides(load, key_value(self->root, KEY_CONF), setting, name))
            continue;
        if (setting->refusal)
            load_refuse_at(load, (tree_place){.origin = setting->place}, "%s", setting->refusal);
        if (setting->key == CONF_AUTHENTICATION && strcasecmp(setting->value, "kerberos") == 0)
            keep_from_kdc(load, setting);
        tree_place place = {.origin = setting->place};
        tree_entry entry = {tree_text(load, name, place), tree_text(load, setting->value, place)};
        rpc_buffer_append(&entries, load->heap, &entry, sizeof entry);
    }
    if (!entries.size)
        return owner;
    if (own && own->count)
        rpc_buffer_append(&entries, load->heap, own->entries, own->count * sizeof(tree_entry));
    tree *merged = tree_create(load, TREE_MAP, owner->place);
    merged->entries = (const void *)entries.bytes;
    merged->count = entries.size / sizeof(tree_entry);
    return key_put(load, owner, KEY_CONF, merged);
}

/* Returns `root` with each group or fault of the section replaced by what `change` makes of it. */
static const tree *change_each(const merger *self, const tree *root, key_id section,
                               const tree *(*change)(const merger *, const tree_entry *))
{
    const tree_entry *found = tree_find(root, key_name(section));
    if (!found || !found->value->count)
        return root;
    rpc_heap *heap = self->loader->heap;
    tree *items = rpc_copy(heap, found->value, sizeof *items);
    tree_entry *entries = rpc_copy(heap, items->entries, items->count * sizeof *entries);
    items->entries = entries;
    for (size_t i = 0; i < items->count; i++)
        entries[i].value = change(self, &entries[i]);
    return tree_put(self->loader, root, (tree_entry){found->key, items});
}

static const tree *with_own_settings(const merger *self, const tree_entry *group)
{
    return with_settings(self, group, side_of_group(self->loader, group->value));
}

static const site_conf *read_site(loader *self, const tree_entry *entry, const char *scenario_path)
{
    const tree_entry *folder = entry;
    const tree_entry *nameservice = NULL;
    if (entry->value->kind == TREE_MAP) {
        fields given = fields_read(self, entry->value, SHAPE_SITE);
        folder = fields_need(self, &given, KEY_PATH);
        nameservice = given.of[KEY_NAMESERVICE];
    }
    const char *path = load_beside(self, scenario_path, load_text(self, folder));
    rpc_problem problem;
    site_conf *site = site_read(self->heap, path, &problem);
    if (!site)
        load_refuse(self, folder->value, "%s", problem.text);
    site_describe(site, nameservice ? load_text(self, nameservice) : NULL);
    if (site->errors.count)
        load_refuse(self, folder->value, "%s", site->errors.names[0]);
    for (size_t i = 0; i < site->warnings.count; i++)
        names_add(self->heap, &self->ignored_lines, site->warnings.names[i]);
    if (site->why_chosen)
        names_add(self->heap, &self->ignored_lines,
                  rpc_format(self->heap,
                             "%s: using the nameservice `%s`, because %s; for another, write "
                             "`hadoop_conf: {path: ..., nameservice: ...}`",
                             load_place(self, entry->key), site->nameservice, site->why_chosen));
    return site;
}

const tree *load_site(loader *self, const tree *root, const char *scenario_path)
{
    const tree_entry *entry = tree_find(root, key_name(KEY_HADOOP_CONF));
    if (!entry || entry->value->kind == TREE_REMOVED)
        return root;
    merger merging = {self, read_site(self, entry, scenario_path), root};
    root = change_each(&merging, with_settings(&merging, NULL, SITE_BOTH), KEY_NODES,
                       with_own_settings);
    return tree_put(self, root, (tree_entry){entry->key, NULL});
}

static const tree *without_secrets(const merger *self, const tree_entry *owner)
{
    loader *load = self->loader;
    const tree_entry *written = tree_find(owner->value, key_name(KEY_CONF));
    if (!written || written->value->kind != TREE_MAP)
        return owner->value;
    tree *kept = rpc_copy(load->heap, written->value, sizeof *kept);
    tree_entry *entries = LOAD_ARRAY(load, tree_entry, kept->count);
    kept->entries = entries;
    kept->count = 0;
    for (size_t i = 0; i < written->value->count; i++) {
        tree_entry each = written->value->entries[i];
        const char *part;
        conf_key key = conf_find(load->heap, each.key->text, &part);
        if (key == CONF_DFS_FENCING_METHODS && each.value->kind == TREE_TEXT) {
            conf *parsed = conf_create(load->heap, load->loaded->layout.conf);
            conf_set(parsed, each.key->text, each.value->text, load->problem);
            each.value = tree_text(load, conf_at(parsed, key, part)->text, each.value->place);
        }
        if (key != CONF_KEY_COUNT)
            entries[kept->count++] = each;
    }
    /* What is left out still reaches `serve`'s site files, so it too must be text. */
    if (kept->count < written->value->count)
        tree_write(load, written->value);
    return tree_put(load, owner->value, (tree_entry){written->key, kept});
}

const tree *load_without_secrets(loader *self, const tree *root)
{
    merger merging = {.loader = self};
    root = without_secrets(&merging, &(tree_entry){NULL, root});
    root = change_each(&merging, root, KEY_NODES, without_secrets);
    const tree_entry *faults = tree_find(root, key_name(KEY_FAULTS));
    if (faults && faults->value->kind == TREE_MAP) /* a lone one, outside a list */
        return key_put(self, root, KEY_FAULTS, without_secrets(&merging, faults));
    return change_each(&merging, root, KEY_FAULTS, without_secrets);
}
