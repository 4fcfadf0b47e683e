/* Each fault has a run of its own, so that the slowest op of a run is the stall that it caused. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/site.h"

static const char help[] =
    "Usage: rpcsim init [CONF_DIR] [--nameservice NAME]\n"
    "\n"
    "Prints a scenario that freezes and crashes each active master: of the cluster that the site\n"
    "files in CONF_DIR describe, or else of one with Hadoop's defaults.\n"
    "\n" NAMESERVICE_HELP "\n"
    "Example: rpcsim init /etc/hadoop/conf > mine.yaml && rpcsim run mine.yaml\n";

enum {
    USUAL_WORKERS = 10,
    FAULT_AT_S = 30,
    MARGIN_S = 60,
    LONGEST_FAULT_S = 1800,
    CALM_S = 120, /* of work after the fault, and then again without any */
};

typedef struct side_words {
    const char *title, *master, *master_role, *worker, *worker_role;
} side_words;

static const side_words words[SITE_BOTH] = {
    [SITE_HDFS] = {"NameNode", "nn", "namenode", "dn", "datanode"},
    [SITE_YARN] = {"ResourceManager", "rm", "resourcemanager", "nm", "nodemanager"},
};

typedef struct draft {
    rpc_heap *heap;
    const site_conf *site; /* or NULL */
    conf *settings;
    size_t master_counts[SITE_BOTH];
    int64_t fault_s;
} draft;

/* A JSON string is a YAML one. NULL if the text is not UTF-8. */
static const char *quoted(const draft *self, const char *text, size_t flags)
{
    json_t *string = json_string(text);
    char *dumped = json_dumps(string, JSON_ENCODE_ANY | flags);
    const char *copy = dumped ? rpc_copy_text(self->heap, dumped) : NULL;
    free(dumped);
    json_decref(string);
    return copy;
}

/* No line break of any script may end the comment. */
static const char *in_comment(const draft *self, const char *text)
{
    for (const char *next = text; *next; next++) {
        if (*next >= ' ' && *next <= '~')
            continue;
        const char *escaped = quoted(self, text, JSON_ENSURE_ASCII);
        return escaped ? escaped : "?";
    }
    return text;
}

/* Long enough for the clients and the failover controllers to give up on a frozen master. */
static int64_t fault_seconds(const conf *settings)
{
    int64_t takeover_ns = conf_get(settings, CONF_HA_CHECK_TIMEOUT) +
                          conf_get(settings, CONF_HA_THREAD_DUMP_TIMEOUT) +
                          conf_get(settings, CONF_HA_GRACEFUL_TIMEOUT) +
                          RPC_MAX(conf_get(settings, CONF_HA_SESSION_TIMEOUT),
                                  conf_get(settings, CONF_ZK_SESSION_TIMEOUT));
    int64_t longest_ns = RPC_MAX(takeover_ns, conf_get(settings, CONF_IPC_RPC_TIMEOUT));
    return RPC_MIN(RPC_MAX(longest_ns, 2 * RPC_MINUTE) / RPC_SECOND + MARGIN_S, LONGEST_FAULT_S);
}

static void print_source(const draft *self, const char *quoted_folder)
{
    const site_conf *site = self->site;
    if (!site) {
        puts("# Every setting is Hadoop's default. For your own, see `rpcsim init --help`.");
        return;
    }
    puts("# The site files are read at each run. `rpcsim conf` shows what is taken from them.");
    for (size_t i = 0; i < site->warnings.count; i++)
        printf("# Note: %s\n", in_comment(self, site->warnings.names[i]));
    printf("hadoop_conf:\n  path: %s\n", quoted_folder);
    if (site->why_chosen)
        printf("  # Of %s, this is the default, because %s.\n"
               "  # `rpcsim init --nameservice NAME` takes another.\n",
               in_comment(self, names_join(self->heap, site->nameservices, ", ")),
               site->why_chosen);
    if (site->nameservice)
        printf("  nameservice: %s\n", quoted(self, site->nameservice, 0));
}

static void print_settings(const draft *self)
{
    puts("\n# Hadoop's keys; these win over site files.");
    if (conf_get(self->settings, CONF_AUTHORIZATION))
        printf("conf:\n  # Your service ACLs would refuse the made-up users and hosts of this "
               "scenario.\n"
               "  %s: false\n",
               conf_key_name(CONF_AUTHORIZATION));
    else
        puts("# conf:");
    puts("  # ha.health-monitor.rpc-timeout.ms: 15000\n  # dfs.ha.zkfc.nn.http.timeout.ms: 2000\n");
}

static void print_daemons(const draft *self, site_side side)
{
    const side_words *say = &words[side];
    size_t count = self->master_counts[side];
    for (size_t i = 0; self->site && i < count; i++) {
        const char *id = self->site->masters[side].ids.names[i];
        const char *address = self->site->masters[side].addresses[i].text;
        if (address)
            printf("  # %s%zu is your %s%s%s at %s\n", say->master, i + 1, say->title,
                   *id ? " " : "", in_comment(self, id), in_comment(self, address));
    }
    conf_key elected =
        side == SITE_HDFS ? CONF_DFS_AUTOMATIC_FAILOVER : CONF_YARN_AUTOMATIC_FAILOVER;
    if (count == 1)
        puts("  # It has no standby, so clients wait until it is back, or give up.");
    else if (!conf_get_or(self->settings, elected, true))
        printf("  # No standby takes over, because %s is false.\n", conf_key_name(elected));
    if (side == SITE_HDFS && count > 2)
        puts("  # Site files do not say which are observers. If one is, add `observers: [nn3]`.");
    printf("  %s: {role: %s, count: %zu}\n", say->master, say->master_role, count);
    uint32_t listed = self->site ? self->site->worker_count : 0;
    printf("  %s: {role: %s, count: %u}   # %s\n", say->worker, say->worker_role,
           listed ? listed : USUAL_WORKERS,
           listed ? "as in your list of workers" : "put your own count here");
}

/* Clients on a fixed beat would meet the fault in the same way in every seed, and so hide the
 * spread. */
static void print_nodes(const draft *self)
{
    int64_t until_s = FAULT_AT_S + self->fault_s + CALM_S;
    puts("nodes:");
    if (self->master_counts[SITE_HDFS]) {
        print_daemons(self, SITE_HDFS);
        printf(
            "  app:\n    role: client\n    count: 10\n"
            "    workload:   # random arrivals over the whole group, which go on during a stall\n"
            "      - {op: getFileInfo, rate: 20/s, until: %" PRId64 "s}\n"
            "      - {op: rename, rate: 5/s, until: %" PRId64 "s}\n",
            until_s, until_s);
    }
    if (self->master_counts[SITE_YARN]) {
        print_daemons(self, SITE_YARN);
        printf("  jobs:\n    role: client\n    count: 3\n    workload:\n"
               "      - {op: submitApplication, rate: 20/m, until: %" PRId64 "s}\n",
               until_s);
    }
}

static void print_faults(const draft *self, site_side first)
{
    printf(
        "# The freeze is a long garbage collection: it outlasts every timeout that could end the "
        "wait.\n# It comes midway between two health checks, as it does on average.\n"
        "faults:\n  - {name: outage, at: %d.5s, do: pause, node: %s.active, for: %" PRId64
        "s}\n\n# Each of these is one more run, with another fault in its place.\nvariants:\n",
        FAULT_AT_S, words[first].master, self->fault_s);
    for (site_side side = first; side < SITE_BOTH && self->master_counts[side]; side++) {
        const char *master = words[side].master;
        if (side != first)
            printf("  %s-freeze: {set: {faults.outage.do: pause, faults.outage.node: %s.active}}\n",
                   master, master);
        printf("  %s-crash: {set: {faults.outage.do: crash, faults.outage.node: %s.active}}\n",
               master, master);
    }
}

static void print_expectations(const draft *self)
{
    size_t count = self->master_counts[SITE_YARN];
    puts("\n# What must hold for a run to pass, besides the built-in invariants.");
    if (count && !conf_get_or(self->settings, CONF_YARN_RECOVERY, count > 1))
        printf("expect:\n  # %s is false, so a ResourceManager that goes down\n"
               "  # loses its applications. Without this line, that fails the run.\n"
               "  - violations.one-application >= 0\n",
               conf_key_name(CONF_YARN_RECOVERY));
    else
        puts("# expect:");
    puts("  # - ops.failed == 0\n  # - ops.max < 60s");
}

static void print_scenario(draft *self, const char *quoted_folder)
{
    site_side first = self->master_counts[SITE_HDFS] ? SITE_HDFS : SITE_YARN;
    self->fault_s = fault_seconds(self->settings);
    printf("# How long do clients stall when the active %s freezes? The answer is `max` under\n"
           "# Operations in the first run. Then compare settings:\n#\n"
           "#   rpcsim run THIS_FILE\n"
           "#   rpcsim run THIS_FILE --vary ipc.client.rpc-timeout.ms=120000,30000,10000 "
           "--seeds 1..50\n"
           "duration: %" PRId64 "s\n\n",
           words[first].title, FAULT_AT_S + self->fault_s + CALM_S + CALM_S);
    print_source(self, quoted_folder);
    print_settings(self);
    print_nodes(self);
    putchar('\n');
    print_faults(self, first);
    print_expectations(self);
}

static int print_for_site(draft *self, const char *folder, const char *nameservice)
{
    rpc_problem problem;
    site_conf *site = site_read(self->heap, folder, &problem);
    if (!site)
        return complain(&problem);
    self->site = site;
    site_describe(site, nameservice);
    for (site_side side = 0; side < SITE_BOTH; side++)
        self->master_counts[side] = site->masters[side].ids.count;
    if (!site->errors.count && !self->master_counts[SITE_HDFS] && !self->master_counts[SITE_YARN])
        site_note(site, &site->errors, site->folder,
                  "the files name no master: fs.defaultFS is not hdfs://, and neither "
                  "dfs.nameservices nor a ResourceManager is set");
    char *full_path = realpath(folder, NULL);
    const char *quoted_folder = full_path ? quoted(self, full_path, 0) : NULL;
    free(full_path);
    if (!quoted_folder || (site->nameservice && !quoted(self, site->nameservice, 0)))
        site_note(site, &site->errors, site->folder,
                  "a scenario can only name a folder and a nameservice in UTF-8");
    int status = print_site_notes(site);
    if (status != RPC_EXIT_OK)
        return status;
    if (site->why_chosen)
        fprintf(stderr, "Using the nameservice `%s`, because %s; --nameservice chooses another.\n",
                site->nameservice, site->why_chosen);
    for (size_t i = 0; i < site->setting_count; i++)
        if (site->settings[i].side != SITE_YARN || !self->master_counts[SITE_HDFS])
            conf_set(self->settings, site->settings[i].name, site->settings[i].value, &problem);
    print_scenario(self, quoted_folder);
    return RPC_EXIT_OK;
}

int command_init(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    int status = RPC_EXIT_OK;
    const char *nameservice;
    if (!read_site_options(argc, argv, help, &nameservice, &status))
        return status;
    if (argc - optind > 1 || (argc == optind && nameservice))
        return complain_of_usage(argv[0], "name one folder of site files");
    rpc_heap heap = {0};
    draft self = {.heap = &heap, .settings = conf_create(&heap, NULL), .master_counts = {2, 2}};
    if (argc == optind)
        print_scenario(&self, NULL);
    else
        status = print_for_site(&self, argv[optind], nameservice);
    rpc_heap_sweep(&heap);
    return status;
}
