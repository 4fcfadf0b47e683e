/* The targets for what users write: scenarios, expectations, audit logs and site files. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "nodes/client/audit/reader.h"
#include "scenarios/engine/site/site.h"
#include "tests/fuzz/fuzz.h"

#define SHIPPED SOURCE_DIR "/scenarios/"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
const char *__wrap_load_beside(void *loader, const char *scenario_path, const char *path);

/* Whatever file a scenario names, it gets one of ours. */
const char *__wrap_load_beside(void *loader, const char *scenario_path, const char *path)
{
    (void)loader, (void)scenario_path;
    return strcmp(path, "audit.log") == 0 ? path : SHIPPED "workloads/hdfs-audit.log";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static char *text_of(rpc_heap *heap, rpc_bytes input)
{
    return memcpy(rpc_alloc(heap, input.size + 1), input.bytes, input.size);
}

static void add_text_seed(const char *text)
{
    fuzz_add_seed((rpc_bytes){(const uint8_t *)text, strlen(text)});
}

/* Passes on each shipped file that matches, without its comments. */
static void each_shipped(rpc_heap *heap, const char *pattern,
                         void (*take)(rpc_heap *heap, const char *text))
{
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        fuzz_fail("no such files", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        rpc_problem problem;
        line_reader *lines = line_reader_open(heap, found.gl_pathv[i], &problem);
        if (!lines)
            fuzz_fail("cannot read", problem.text);
        const char *text = "";
        for (const char *line; (line = line_reader_next(lines));)
            if (*line != '#')
                text = rpc_format(heap, "%s%s\n", text, line);
        line_reader_close(lines);
        take(heap, text);
    }
    globfree(&found);
}

static void add_whole(rpc_heap *heap, const char *text)
{
    (void)heap;
    add_text_seed(text);
}

static const scenario *try_load(rpc_heap *heap, const char *yaml)
{
    rpc_problem problem = {0};
    scenario_source source = {.path = "fuzz.yaml", .text = yaml, .catalog = &hadoop_catalog};
    const scenario *plan = scenario_load(&source, heap, &problem);
    if (!plan && (problem.status != RPC_EXIT_INPUT || !strchr(problem.text, ':')))
        fuzz_fail("a refusal names no place", problem.text);
    return plan;
}

static void seed_scenario(rpc_heap *heap)
{
    each_shipped(heap, SHIPPED "[!c]*/*.yaml", add_whole);
    each_shipped(heap, SHIPPED "chaos/*.yaml", add_whole);
    /* Empty maps have no array to walk. */
    add_text_seed("duration: 1s\nusers: {}\nnodes: {nn: {role: namenode}}\n"
                  "faults: [{at: 0s, do: configure, node: nn, conf: {}, users: {}}]");
    add_text_seed("duration: 1s\nnodes: {rm: {role: resourcemanager, address: [{}]}}");
}

/* What is stored for `replay` must load too. */
static void try_scenario(rpc_heap *heap, rpc_bytes input)
{
    const scenario *plan = try_load(heap, text_of(heap, input));
    if (plan)
        fuzz_load(heap, plan->resolved);
}

static void add_expectations(rpc_heap *heap, const char *yaml)
{
    const scenario *plan = try_load(heap, yaml);
    for (size_t i = 0; plan && i < plan->expectation_count; i++)
        add_text_seed(plan->expectations[i].text);
}

static void seed_expectation(rpc_heap *heap)
{
    each_shipped(heap, SHIPPED "*/*.yaml", add_expectations);
    add_text_seed("{sql: SELECT count(*) FROM ops, is: '>= 1.5k'}");
}

static void try_expectation(rpc_heap *heap, rpc_bytes input)
{
    static rpc_heap lasting;
    static const scenario *plan;
    if (!plan)
        plan = fuzz_load(&lasting, "duration: 1s\nnodes: {nn: {role: namenode, count: 2},\n"
                                   "  dn: {role: datanode}, rm: {role: resourcemanager},\n"
                                   "  app: {role: client, workload: [{op: rename, at: 0s}]}}");
    rpc_problem problem;
    scenario_load_expectation(plan, text_of(heap, input), heap, &problem);
}

static void seed_audit_log(rpc_heap *heap)
{
    each_shipped(heap, SHIPPED "*/*.log", add_whole);
}

static void try_audit_log(rpc_heap *heap, rpc_bytes input)
{
    fuzz_write_file("audit.log", input);
    try_load(heap, "duration: 1h\nnodes: {nn: {role: namenode},\n"
                   "  life: {role: client, workload: [{audit_log: audit.log}]}}");
}

#define PROPERTY(name, value) "<property><name>" name "</name><value>" value "</value></property>\n"

static void seed_site_file(rpc_heap *heap)
{
    (void)heap;
    /* clang-format off */
    add_text_seed("<!DOCTYPE configuration [<!ENTITY ns 'prod'>]><configuration>\n"
        PROPERTY("fs.default.name", "hdfs://${dfs.nameservices}")
        PROPERTY("dfs.nameservices", "&ns;")
        PROPERTY("dfs.ha.namenodes.prod", "a, b")
        PROPERTY("dfs.namenode.rpc-address.prod.a", "127.0.0.1:8020")
        PROPERTY("dfs.namenode.rpc-address.prod.b", "127.0.0.1:${env.PORT:-8021}")
        PROPERTY("dfs.ha.fencing.methods", "sshfence(me:22)\nshell(true)")
        PROPERTY("dfs.heartbeat.interval", "3s")
        PROPERTY("dfs.blocksize", "128m")
        "<property name='ipc.8020.backoff.enable' value='true' final='true'/>\n"
        "<include href='missing.xml'><fallback/></include></configuration>");
    add_text_seed("<configuration>\n"
        PROPERTY("yarn.resourcemanager.ha.enabled", "true")
        PROPERTY("yarn.resourcemanager.ha.rm-ids", "a,b")
        PROPERTY("yarn.resourcemanager.hostname.a", "localhost")
        PROPERTY("yarn.resourcemanager.address.b", "127.0.0.1:8032")
        PROPERTY("hadoop.proxyuser.hive.hosts", "127.0.0.0/8")
        "</configuration>");
    /* clang-format on */
}

static void try_site_file(rpc_heap *heap, rpc_bytes input)
{
    mkdir("site", S_IRWXU);
    fuzz_write_file("site/core-site.xml", input);
    rpc_problem problem;
    site_conf *site = site_read(heap, "site", &problem);
    if (site)
        site_describe(site, NULL);
}

const fuzz_target fuzz_scenario = {"scenario", seed_scenario, try_scenario, false};
const fuzz_target fuzz_expectation = {"expectation", seed_expectation, try_expectation, false};
const fuzz_target fuzz_audit_log = {"audit_log", seed_audit_log, try_audit_log, false};
const fuzz_target fuzz_site_file = {"site_file", seed_site_file, try_site_file, false};
