/* Picks from a site's properties the values of the keys that rpcsim models. */
#include <fnmatch.h>
#include <stdlib.h>

#include "nodes/ports.h"
#include "scenarios/engine/site/site.h"

enum {
    MOST_SETTINGS = 5000,
};

typedef struct picker {
    site_conf *site;
    conf *parsed; /* tries each value */
    rpc_buffer settings;
    rpc_map names;      /* of the keys with a `*`, in any letter case */
    name_list suffixed; /* the names of the keys that take suffixes */
    uint8_t is_listened_on[(UINT16_MAX + 1) / 8];
} picker;

static void note_port(picker *self, int64_t port)
{
    self->is_listened_on[port / 8] |= (uint8_t)(1 << port % 8);
}

static void append(picker *self, site_setting setting)
{
    site_conf *site = self->site;
    if (site->setting_count == MOST_SETTINGS) {
        site_note(site, &site->errors, site->folder, "a site sets at most %d modelled keys",
                  MOST_SETTINGS);
        return;
    }
    rpc_buffer_append(&self->settings, site->heap, &setting, sizeof setting);
    site->settings = (const void *)self->settings.bytes;
    site->setting_count++;
}

/* What a script does decides whether a frozen NameNode's clients are set free. */
static void note_fencing_script(site_conf *site, site_value methods)
{
    static const char *const idle[] = {"true", "/bin/true", "/usr/bin/true", "exit 0"};
    for (char *rest = rpc_copy_text(site->heap, methods.text); rest;) {
        char *line = strsep(&rest, "\n");
        char *argument = strsep(&line, "#");
        if (!strcasestr(strsep(&argument, "("), "shell") || !argument ||
            names_have(NAME_LIST(idle), conf_trim(strsep(&argument, ")"))))
            continue;
        site_note(site, &site->warnings, methods.from->place,
                  "rpcsim assumes that this fencing script succeeds and stops nothing; if it kills "
                  "the NameNode, clients stall less, so set `%s: sshfence` in the scenario",
                  conf_key_name(CONF_DFS_FENCING_METHODS));
        return;
    }
}

/* Keys that are not modelled, but whose classes would change how long clients wait. */
static void note_other_class(site_conf *site, const site_property *property)
{
    static const struct {
        const char *pattern, *modelled;
    } classes[] = {
        {"ipc.*identity-provider.impl", "org.apache.hadoop.ipc.UserIdentityProvider"},
        {"yarn.client.failover-proxy-provider",
         "org.apache.hadoop.yarn.client.ConfiguredRMFailoverProxyProvider"},
    };
    for (size_t i = 0; i < RPC_COUNT(classes) && property->value; i++)
        if (fnmatch(classes[i].pattern, property->name, 0) == 0 &&
            strcmp(conf_trim(rpc_copy_text(site->heap, property->value)), classes[i].modelled) != 0)
            site_note(site, &site->warnings, property->place,
                      "rpcsim cannot run the class of `%s`, and acts as %s", property->name,
                      classes[i].modelled);
}

static void add(picker *self, site_setting setting, site_value value)
{
    site_conf *site = self->site;
    setting.place = value.from->place;
    setting.value = value.text;
    const char *part;
    conf_find(site->heap, setting.name, &part);
    rpc_problem problem;
    if (conf_set(self->parsed, setting.name, value.text, &problem) == CONF_SET) {
        const conf_value *parsed = conf_at(self->parsed, setting.key, part);
        setting.value = parsed->text;
        if (conf_key_kind(setting.key) == CONF_KIND_ADDRESS)
            note_port(self, parsed->number);
        if (setting.key == CONF_DFS_FENCING_METHODS)
            note_fencing_script(site, value);
    } else if (conf_key_kind(setting.key) == CONF_KIND_BOOL) {
        site_note(site, &site->warnings, setting.place, "%s; like Hadoop, rpcsim uses the default",
                  problem.text);
        return;
    } else if (conf_key_kind(setting.key) == CONF_KIND_CHOICE && strchr(value.text, '.')) {
        site_note(site, &site->warnings, setting.place,
                  "%s; rpcsim cannot run that class, and uses the default", problem.text);
        return;
    } else {
        setting.value = "";
        setting.refusal = rpc_copy_text(site->heap, problem.text);
    }
    const char *variable = strstr(setting.value, "${");
    if (variable)
        site_note(site, &site->warnings, setting.place,
                  "nothing defines %.*s, so it stays as it is", (int)strcspn(variable, "}") + 1,
                  variable);
    append(self, setting);
}

static site_value get_suffixed(site_conf *site, conf_key key, size_t index)
{
    const char *name = conf_key_name(key);
    if (conf_key_scope(key) == CONF_RESOURCEMANAGER)
        return site_get_for_master(site, SITE_YARN, name, index);
    /* Clients read these two only with the suffix. */
    if (key == CONF_DFS_PROXY_PROVIDER || key == CONF_DFS_AUTO_MSYNC_PERIOD)
        return site->nameservice
                   ? site_get(site, SITE_HDFS,
                              rpc_format(site->heap, "%s.%s", name, site->nameservice))
                   : (site_value){0};
    const site_masters *namenodes = &site->masters[SITE_HDFS];
    if (key == CONF_DFS_ADDRESS && namenodes->ids.count)
        return namenodes->addresses[index];
    return site_get_for_master(site, SITE_HDFS, name,
                               conf_key_scope(key) == CONF_NAMENODE ? index : SIZE_MAX);
}

/* The first master's value is everyone's, but for those that have another. */
static void add_suffixed(picker *self, conf_key key)
{
    site_conf *site = self->site;
    site_side side = conf_key_scope(key) == CONF_RESOURCEMANAGER ? SITE_YARN : SITE_HDFS;
    site_value first = get_suffixed(site, key, 0);
    if (first.text)
        add(self, (site_setting){.key = key, .name = conf_key_name(key), .side = SITE_BOTH}, first);
    for (uint32_t i = 1; i < site->masters[side].ids.count; i++) {
        site_value own = get_suffixed(site, key, i);
        if (own.text && (!first.text || strcmp(own.text, first.text) != 0))
            add(self,
                (site_setting){
                    .key = key, .name = conf_key_name(key), .side = side, .master = i + 1},
                own);
    }
}

/* Scenarios may write a key in any letter case, but Hadoop takes only this one. */
static const char *spelling(rpc_heap *heap, conf_key key, const char *part, const char *written)
{
    const char *name = conf_key_name(key);
    if (conf_key_takes_suffix(key))
        return rpc_format(heap, "%s%s", name, written + strlen(name));
    if (!part)
        return name;
    const char *star = strchr(name, '*');
    return star ? rpc_format(heap, "%.*s%s%s", (int)(star - name), name, part, star + 1)
                : rpc_format(heap, "ipc.%s%s", part, strchr(name, '.'));
}

static bool is_per_port(conf_key key)
{
    return conf_key_scope(key) == CONF_PORT || conf_key_scope(key) == CONF_PORT_ONLY;
}

static bool has_effect(picker *self, const site_property *property, conf_key key, const char *part)
{
    site_conf *site = self->site;
    const char *proper = spelling(site->heap, key, part, property->name);
    if (strcmp(proper, property->name) != 0) {
        site_note(site, &site->warnings, property->place, "Hadoop ignores `%s`; it reads `%s`",
                  property->name, proper);
        return false;
    }
    const char *twin = conf_key_scope(key) == CONF_WILD
                           ? names_claim(site->heap, &self->names, property->name, property->name)
                           : NULL;
    if (twin && strcmp(twin, property->name) != 0) {
        site_note(site, &site->warnings, property->place,
                  "rpcsim ignores `%s`: a scenario cannot tell it from `%s`", property->name, twin);
        return false;
    }
    if (!part || !is_per_port(key))
        return true;
    long port = strtol(part, NULL, 10);
    if (self->is_listened_on[port / 8] >> port % 8 & 1)
        return true;
    site_note(site, &site->warnings, property->place,
              "`%s` has no effect here: no modelled server has the port %ld", property->name, port);
    return false;
}

/* Only of keys that take suffixes: among the others, Hadoop has many that are a letter apart. */
static void note_typo(picker *self, const site_property *property)
{
    site_conf *site = self->site;
    const char *meant = names_typo(self->suffixed, property->name);
    char *stem = rpc_copy_text(site->heap, property->name);
    for (int suffixes = 0; !meant && suffixes < 2 && strchr(stem, '.'); suffixes++) {
        *strrchr(stem, '.') = '\0';
        meant = names_typo(self->suffixed, stem);
    }
    if (meant && !names_have(self->suffixed, stem))
        site_note(site, &site->warnings, property->place, "`%s` is ignored; did you mean `%s%s`?",
                  property->name, meant, property->name + strlen(stem));
    rpc_free(stem);
}

static void add_property(picker *self, site_side side, const site_property *property, bool per_port)
{
    site_conf *site = self->site;
    const char *name = property->name;
    const char *part;
    conf_key key = conf_find(site->heap, name, &part);
    if (key == CONF_KEY_COUNT && !per_port) {
        note_typo(self, property);
        note_other_class(site, property);
    }
    if (key == CONF_KEY_COUNT || !property->value || property->is_only_variable ||
        is_per_port(key) != per_port || !has_effect(self, property, key, part))
        return;
    site_side other = side == SITE_HDFS ? SITE_YARN : SITE_HDFS;
    if (site_side_of(name) == other) {
        if (!rpc_map_find(&site->properties[other], name, strlen(name)))
            site_note(site, &site->warnings, property->place,
                      "`%s` has no effect: the daemons that use it do not read this file", name);
        return;
    }
    if (conf_key_takes_suffix(key))
        return;
    site_value value = site_get(site, side, name);
    site_value others = site_get(site, other, name);
    bool is_own = site_side_of(name) == side;
    bool is_shared = others.text && strcmp(others.text, value.text) == 0;
    if (is_own || !is_shared || side == SITE_HDFS)
        add(self,
            (site_setting){
                .key = key, .name = name, .side = is_own || is_shared ? SITE_BOTH : side},
            value);
}

static void add_properties(picker *self, bool per_port)
{
    for (site_side side = 0; side < SITE_BOTH; side++)
        for (const site_property *each = rpc_map_first(&self->site->properties[side]); each;
             each = rpc_map_next(each))
            add_property(self, side, each, per_port);
}

static bool is_set(const site_conf *site, conf_key key)
{
    for (size_t i = 0; i < site->setting_count; i++)
        if (site->settings[i].key == key)
            return true;
    return false;
}

/* Two masters alone turn these on in a scenario, but a site must ask for them. */
static void keep_off(picker *self, site_side side, conf_key key)
{
    if (self->site->masters[side].ids.count > 1 && !is_set(self->site, key))
        append(self, (site_setting){.key = key,
                                    .name = conf_key_name(key),
                                    .value = "false",
                                    .place = "default",
                                    .side = SITE_BOTH});
}

static void note_default_ports(picker *self)
{
    for (const node_role *const *role = hadoop_catalog.roles; *role; role++) {
        for (size_t i = 0; i < NODE_MAX_PORTS; i++) {
            conf_key key = role_port_key(*role, i);
            int64_t stated = key == CONF_KEY_COUNT ? 0 : conf_get(self->parsed, key);
            note_port(self, stated && stated <= UINT16_MAX ? stated : (*role)->ports[i]);
        }
    }
}

void site_find_settings(site_conf *site)
{
    picker self = {.site = site, .parsed = conf_create(site->heap, site->defaults)};
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++) {
        if (!conf_key_takes_suffix(key))
            continue;
        names_add(site->heap, &self.suffixed, conf_key_name(key));
        add_suffixed(&self, key);
    }
    /* Per-port keys come last, when the ports are known. */
    add_properties(&self, false);
    note_default_ports(&self);
    add_properties(&self, true);
    keep_off(&self, SITE_HDFS, CONF_DFS_AUTOMATIC_FAILOVER);
    keep_off(&self, SITE_YARN, CONF_YARN_RECOVERY);
}
