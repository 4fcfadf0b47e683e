#include "scenarios/engine/site_files.h"

#include <errno.h>
#include <libxml/xmlwriter.h>

#include "nodes/hdfs/observer_reads.h"
#include "rpc/map.h"

#define NAMESERVICE "rpcsim"
#define SIGNATURE " Written by rpcsim serve, which replaces it each time. "

typedef struct site_entry {
    rpc_map_entry entry;
    const char *key, *value;
} site_entry;

typedef struct site {
    rpc_heap heap;
    const node_cluster *cluster;
    rpc_map entries;
} site;

static const char *const file_names[] = {"core-site.xml", "hdfs-site.xml", "yarn-site.xml"};

static size_t file_of(const char *key)
{
    return strncmp(key, "dfs.", 4) == 0 ? 1 : strncmp(key, "yarn.", 5) == 0 ? 2 : 0;
}

/* The first value of a key stands. */
static void put(site *self, const char *key, const char *value)
{
    if (rpc_map_find(&self->entries, key, strlen(key)))
        return;
    site_entry *added = RPC_NEW(&self->heap, site_entry);
    *added = (site_entry){.key = key, .value = value};
    rpc_map_add(&self->entries, &self->heap, added, key, strlen(key));
}

const char *site_address(rpc_heap *heap, rpc_address address)
{
    return rpc_format(heap, "%s:%u", rpc_ip_text(address.ip).text, address.port);
}

const char *site_default_fs(const node_cluster *cluster, rpc_heap *heap)
{
    const node *first = node_find(cluster->nodes, &namenode_role);
    if (!first)
        return NULL;
    return rpc_format(heap, "hdfs://%s",
                      group_is_ha(first->group) ? NAMESERVICE
                                                : site_address(heap, first->addresses[0]));
}

static const char *member_names(site *self, const node *first)
{
    const char *names = first->host.name;
    for (uint32_t i = 1; i < first->group->count; i++)
        names = rpc_format(&self->heap, "%s,%s", names, first[i].host.name);
    return names;
}

static const char *is_elected(const node *master)
{
    return master->group->failover == FAILOVER_AUTOMATIC ? "true" : "false";
}

/* A scenario's own values for these only choose ports, so the real addresses take their place. */
static void describe_extra_ports(site *self, const node *master)
{
    static const conf_key keys[] = {[NAMENODE_SERVICE_PORT] = CONF_DFS_SERVICE_ADDRESS,
                                    [NAMENODE_LIFELINE_PORT] = CONF_DFS_LIFELINE_ADDRESS};
    for (size_t i = NAMENODE_SERVICE_PORT; i < RPC_COUNT(keys); i++) {
        const char *key = conf_key_name(keys[i]);
        if (group_is_ha(master->group))
            key = rpc_format(&self->heap, "%s." NAMESERVICE ".%s", key, master->host.name);
        if (master->addresses[i].port)
            put(self, key, site_address(&self->heap, master->addresses[i]));
    }
}

static bool only_chooses_port(site *self, const char *name)
{
    const char *part;
    conf_key key = conf_find(&self->heap, name, &part);
    return key != CONF_KEY_COUNT && conf_key_kind(key) == CONF_KIND_ADDRESS;
}

/* Hadoop reads the provider's keys only with the nameservice's name, and its `haadmin -failover`
 * refuses to start without a fencing method. */
static void describe_failover(site *self, const node *first)
{
    const conf *settings = self->cluster->layout->conf;
    put(self, "dfs.client.failover.proxy.provider." NAMESERVICE, hdfs_provider_class(settings));
    if (conf_get(settings, CONF_DFS_AUTO_MSYNC_PERIOD) >= 0)
        put(self, "dfs.client.failover.observer.auto-msync-period." NAMESERVICE,
            conf_text(settings, CONF_DFS_AUTO_MSYNC_PERIOD));
    put(self, "dfs.ha.fencing.methods." NAMESERVICE, "shell(true)");
    for (const node *master = first; master < first + first->group->count; master++) {
        const node *controller = node_helper(master, &zkfc_role);
        if (controller)
            put(self,
                rpc_format(&self->heap, "dfs.ha.zkfc.port." NAMESERVICE ".%s", master->host.name),
                rpc_format(&self->heap, "%u", controller->addresses[0].port));
    }
}

static void describe_hdfs(site *self, const node *first)
{
    put(self, "fs.defaultFS", site_default_fs(self->cluster, &self->heap));
    for (uint32_t i = 0; i < first->group->count; i++)
        describe_extra_ports(self, &first[i]);
    if (!group_is_ha(first->group))
        return;
    put(self, "dfs.nameservices", NAMESERVICE);
    put(self, "dfs.ha.namenodes." NAMESERVICE, member_names(self, first));
    for (const node *master = first; master < first + first->group->count; master++)
        put(self,
            rpc_format(&self->heap, "dfs.namenode.rpc-address." NAMESERVICE ".%s",
                       master->host.name),
            site_address(&self->heap, master->addresses[0]));
    put(self, "dfs.ha.automatic-failover.enabled", is_elected(first));
    describe_failover(self, first);
}

static void describe_yarn(site *self, const node *first)
{
    static const char *const services[] = {[RM_CLIENT_PORT] = "",
                                           [RM_TRACKER_PORT] = "resource-tracker.",
                                           [RM_ADMIN_PORT] = "admin.",
                                           [RM_SCHEDULER_PORT] = "scheduler."};
    bool is_ha = group_is_ha(first->group);
    if (is_ha) {
        put(self, "yarn.resourcemanager.ha.enabled", "true");
        put(self, "yarn.resourcemanager.ha.rm-ids", member_names(self, first));
        put(self, "yarn.resourcemanager.ha.automatic-failover.enabled", is_elected(first));
        put(self, "yarn.resourcemanager.cluster-id", NAMESERVICE);
    }
    for (const node *master = first; master < first + first->group->count; master++) {
        const char *suffix = is_ha ? rpc_format(&self->heap, ".%s", master->host.name) : "";
        /* Hadoop's default host for the ports that are not served is not loopback. */
        put(self, rpc_format(&self->heap, "yarn.resourcemanager.hostname%s", suffix),
            rpc_copy_text(&self->heap, rpc_ip_text(master->addresses[0].ip).text));
        for (size_t i = 0; i < RPC_COUNT(services); i++)
            put(self,
                rpc_format(&self->heap, "yarn.resourcemanager.%saddress%s", services[i], suffix),
                site_address(&self->heap, master->addresses[i]));
    }
}

static bool may_replace(const char *path, rpc_problem *problem)
{
    char start[256] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return true;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    return strstr(start, SIGNATURE) ||
           rpc_fail(
               problem, RPC_EXIT_INPUT,
               "%s: rpcsim did not write this file and will not replace it; use another directory",
               path);
}

static xmlBuffer *render(const site *self, size_t file)
{
    xmlBuffer *text = xmlBufferCreate();
    xmlTextWriter *writer = xmlNewTextWriterMemory(text, 0);
    xmlTextWriterSetIndent(writer, 1);
    xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL);
    xmlTextWriterWriteComment(writer, BAD_CAST SIGNATURE);
    xmlTextWriterStartElement(writer, BAD_CAST "configuration");
    for (const site_entry *each = rpc_map_first(&self->entries); each; each = rpc_map_next(each)) {
        if (file_of(each->key) != file)
            continue;
        xmlTextWriterStartElement(writer, BAD_CAST "property");
        xmlTextWriterWriteElement(writer, BAD_CAST "name", BAD_CAST each->key);
        xmlTextWriterWriteElement(writer, BAD_CAST "value", BAD_CAST each->value);
        xmlTextWriterEndElement(writer);
    }
    xmlTextWriterFullEndElement(writer);
    xmlTextWriterEndDocument(writer);
    xmlFreeTextWriter(writer);
    return text;
}

static bool write_file(const site *self, size_t index, const char *path, rpc_problem *problem)
{
    xmlBuffer *text = render(self, index);
    FILE *file = fopen(path, "w");
    bool written = file && fputs((const char *)xmlBufferContent(text), file) >= 0;
    written = file && fclose(file) == 0 && written;
    if (!written)
        rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot write the file: %s", path, strerror(errno));
    xmlBufferFree(text);
    return written;
}

bool site_files_write(const scenario *plan, const node_cluster *cluster, const char *directory,
                      rpc_problem *problem)
{
    site self = {.cluster = cluster};
    const node *namenode = node_find(cluster->nodes, &namenode_role);
    const node *resourcemanager = node_find(cluster->nodes, &resourcemanager_role);
    if (namenode)
        describe_hdfs(&self, namenode);
    if (resourcemanager)
        describe_yarn(&self, resourcemanager);
    for (size_t i = 0; i < plan->setting_count; i++)
        if (!only_chooses_port(&self, plan->settings[i].key))
            put(&self, plan->settings[i].key, plan->settings[i].value);

    const char *paths[RPC_COUNT(file_names)];
    bool worked = true;
    for (size_t i = 0; i < RPC_COUNT(paths); i++) {
        paths[i] = rpc_format(&self.heap, "%s/%s", directory, file_names[i]);
        worked = worked && may_replace(paths[i], problem);
    }
    for (size_t i = 0; i < RPC_COUNT(paths); i++)
        worked = worked && write_file(&self, i, paths[i], problem);
    rpc_heap_sweep(&self.heap);
    return worked;
}
