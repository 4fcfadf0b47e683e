/* The nameservice, masters and workers that a site names, found as DFSUtil and HAUtil find them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "scenarios/engine/site/site.h"

#define NAMENODES "dfs.ha.namenodes."
#define NAMENODE_ADDRESS "dfs.namenode.rpc-address"
#define RM "yarn.resourcemanager."
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MOST_IDS = 1000,
};

static site_value get(site_conf *self, site_side side, const char *name, const char *suffix)
{
    site_value value = site_get(self, side, rpc_format(self->heap, "%s%s", name, suffix));
    if (value.text)
        value.text = conf_trim(rpc_copy_text(self->heap, value.text));
    return value;
}

static bool is_true(site_value value)
{
    return value.text && strcasecmp(value.text, "true") == 0;
}

static name_list split(site_conf *self, site_value value)
{
    name_list list = {0};
    if (value.text)
        list.count = conf_split(self->heap, value.text, &list.names);
    if (list.count <= MOST_IDS)
        return list;
    site_note(self, &self->errors, value.from->place, "`%s` may list at most %d names",
              value.from->name, MOST_IDS);
    return (name_list){0};
}

static const char *exact_member(name_list list, const char *name)
{
    for (size_t i = 0; name && i < list.count; i++)
        if (strcmp(list.names[i], name) == 0)
            return list.names[i];
    return NULL;
}

site_value site_get_for_master(site_conf *self, site_side side, const char *name, size_t index)
{
    name_list ids = self->masters[side].ids;
    const char *id = index < ids.count ? ids.names[index] : "";
    const char *service = side == SITE_HDFS && self->nameservice
                              ? rpc_format(self->heap, ".%s", self->nameservice)
                              : "";
    site_value value = {0};
    if (*id)
        value = get(self, side, name, rpc_format(self->heap, "%s.%s", service, id));
    /* Under HA a ResourceManager's address without its id counts for nothing. */
    if (value.text || (*id && side == SITE_YARN))
        return value;
    value = get(self, side, name, service);
    return value.text ? value : get(self, side, name, "");
}

static void set_masters(site_conf *self, site_side side, name_list ids)
{
    static const char *const lone[] = {""};
    site_masters *masters = &self->masters[side];
    masters->ids = ids.count ? ids : NAME_LIST(lone);
    masters->addresses = rpc_alloc(self->heap, masters->ids.count * sizeof(site_value));
}

/* The authority of fs.defaultFS, if that is HDFS. */
static site_value default_namenode(site_conf *self)
{
    site_value uri = get(self, SITE_HDFS, "fs.defaultFS", "");
    const char *start = uri.text;
    if (start && strncasecmp(start, "hdfs://", strlen("hdfs://")) == 0)
        start += strlen("hdfs://");
    else if (!start || strchr(start, '/') || strcmp(start, "local") == 0)
        return (site_value){0};
    return (site_value){rpc_format(self->heap, "%.*s", (int)strcspn(start, "/"), start), uri.from};
}

static const char *host_of(site_conf *self, site_value address)
{
    return address.text
               ? rpc_format(self->heap, "%.*s", (int)strcspn(address.text, ":"), address.text)
               : NULL;
}

static void choose_nameservice(site_conf *self, const char *wanted)
{
    name_list all = self->nameservices;
    if (wanted) {
        self->nameservice = exact_member(all, wanted);
        if (!self->nameservice)
            site_note(self, &self->errors, self->folder, "there is no nameservice `%s`; %s", wanted,
                      all.count ? names_advice(self->heap, all, wanted)
                                : "`dfs.nameservices` is not set");
        return;
    }
    const char *why = "fs.defaultFS names it";
    self->nameservice = exact_member(all, host_of(self, default_namenode(self)));
    if (!self->nameservice && all.count) {
        name_list own = split(self, get(self, SITE_HDFS, "dfs.internal.nameservices", ""));
        why = own.count ? "it is the first in dfs.internal.nameservices"
                        : "it is the first in dfs.nameservices";
        self->nameservice = own.count ? own.names[0] : all.names[0];
    }
    self->why_chosen = all.count > 1 ? why : NULL;
}

static void note_no_namenodes(site_conf *self, const char *place)
{
    const char *hint = "";
    for (const site_property *each = rpc_map_first(&self->properties[SITE_HDFS]); each && !*hint;
         each = rpc_map_next(each)) {
        if (strncmp(each->name, NAMENODES, strlen(NAMENODES)) != 0)
            continue;
        const char *other = each->name + strlen(NAMENODES);
        if (!exact_member(self->nameservices, other))
            hint =
                rpc_format(self->heap, "; %s gives NameNodes to `%s`, which is not a nameservice",
                           each->place, other);
    }
    site_note(self, &self->errors, place,
              "the nameservice `%s` has no NameNodes: neither `" NAMENODES
              "%s` nor `" NAMENODE_ADDRESS ".%s` is set%s",
              self->nameservice, self->nameservice, self->nameservice, hint);
}

static void check_high_availability(site_conf *self, const char *place)
{
    const char *service = self->nameservice;
    if (!get(self, SITE_HDFS, "dfs.client.failover.proxy.provider.", service).text)
        site_note(self, &self->warnings, place,
                  "`dfs.client.failover.proxy.provider.%s` is not set, so real clients cannot "
                  "reach hdfs://%s; rpcsim assumes ConfiguredFailoverProxyProvider",
                  service, service);
    site_value elected =
        site_get_for_master(self, SITE_HDFS, conf_key_name(CONF_DFS_AUTOMATIC_FAILOVER), SIZE_MAX);
    if (is_true(elected) &&
        !site_get_for_master(self, SITE_HDFS, conf_key_name(CONF_DFS_FENCING_METHODS), 0).text)
        site_note(self, &self->warnings, elected.from->place,
                  "failover is automatic but `dfs.ha.fencing.methods` is not set, so real failover "
                  "controllers refuse to start; rpcsim assumes a method that succeeds");
    site_value used = default_namenode(self);
    if (used.text && !exact_member(self->nameservices, host_of(self, used)))
        site_note(self, &self->warnings, used.from->place,
                  "fs.defaultFS names `%s` and not a nameservice, so clients that use it never "
                  "fail over; rpcsim's clients use hdfs://%s",
                  used.text, service);
}

static void find_lone_namenode(site_conf *self, site_value services)
{
    site_value address = site_get_for_master(self, SITE_HDFS, NAMENODE_ADDRESS, 0);
    site_value fallback = default_namenode(self);
    if (!address.text && !exact_member(self->nameservices, fallback.text))
        address = fallback;
    if (address.text) {
        set_masters(self, SITE_HDFS, (name_list){0});
        self->masters[SITE_HDFS].addresses[0] = address;
    } else if (self->nameservice && services.from) {
        note_no_namenodes(self, services.from->place);
    }
}

static void find_namenodes(site_conf *self, const char *wanted)
{
    site_value services = get(self, SITE_HDFS, "dfs.nameservices", "");
    self->nameservices = split(self, services);
    choose_nameservice(self, wanted);
    site_value listed =
        self->nameservice ? get(self, SITE_HDFS, NAMENODES, self->nameservice) : (site_value){0};
    name_list ids = split(self, listed);
    if (!ids.count || !listed.from) {
        find_lone_namenode(self, services);
        return;
    }
    set_masters(self, SITE_HDFS, ids);
    for (size_t i = 0; i < ids.count; i++) {
        const char *name =
            rpc_format(self->heap, NAMENODE_ADDRESS ".%s.%s", self->nameservice, ids.names[i]);
        self->masters[SITE_HDFS].addresses[i] = get(self, SITE_HDFS, name, "");
        if (!self->masters[SITE_HDFS].addresses[i].text)
            site_note(self, &self->errors, listed.from->place,
                      "the NameNode `%s` has no address: `%s` is not set", ids.names[i], name);
    }
    if (ids.count > 1)
        check_high_availability(self, listed.from->place);
}

static void find_resourcemanagers(site_conf *self)
{
    site_value enabled = get(self, SITE_YARN, RM "ha.enabled", "");
    site_value listed =
        is_true(enabled) ? get(self, SITE_YARN, RM "ha.rm-ids", "") : (site_value){0};
    name_list ids = split(self, listed);
    if (is_true(enabled) && ids.count < 2)
        site_note(self, &self->errors, (listed.from ? listed : enabled).from->place,
                  "ResourceManager HA is on, so `" RM "ha.rm-ids` must list two or more");
    else if (is_true(enabled) && !is_true(get(self, SITE_YARN, RM "recovery.enabled", "")))
        site_note(self, &self->warnings, enabled.from->place,
                  "ResourceManager HA is on but `" RM "recovery.enabled` is not true, so a "
                  "failover loses every application");
    set_masters(self, SITE_YARN, ids);
    site_masters *masters = &self->masters[SITE_YARN];
    for (size_t i = 0; i < masters->ids.count; i++) {
        site_value address = site_get_for_master(self, SITE_YARN, RM "address", i);
        if (!address.text)
            address = site_get_for_master(self, SITE_YARN, RM "hostname", i);
        masters->addresses[i] = address;
        if (!address.text && i < ids.count && listed.from)
            site_note(self, &self->errors, listed.from->place,
                      "the ResourceManager `%s` has no address: neither `" RM
                      "hostname.%s` nor `" RM "address.%s` is set",
                      ids.names[i], ids.names[i], ids.names[i]);
    }
    if (!self->has_yarn_file && !masters->addresses[0].text)
        *masters = (site_masters){0};
}

static uint32_t count_hosts(site_conf *self, const char *name)
{
    const char *path = rpc_format(self->heap, "%s/%s", self->folder, name);
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return 0;
    uint32_t count = 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *rest = line;
        if (strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            rest += strlen(BYTE_ORDER_MARK);
        for (rest = strsep(&rest, "#"); rest;)
            count += *strsep(&rest, " \t\r\n") != '\0';
    }
    free(line);
    fclose(file);
    return count;
}

void site_describe(site_conf *self, const char *nameservice)
{
    find_namenodes(self, nameservice);
    find_resourcemanagers(self);
    self->worker_count = count_hosts(self, "workers");
    if (!self->worker_count)
        self->worker_count = count_hosts(self, "slaves");
    site_find_settings(self);
}
