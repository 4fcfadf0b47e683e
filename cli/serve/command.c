#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/serve/serve.h"
#include "nodes/hadoop.h"
#include "rpc/tcp.h"
#include "scenarios/engine/census.h"
#include "scenarios/engine/site_files.h"

#define READY_POLL_NS RPC_MS
#define READY_PATIENCE_NS (2 * RPC_MINUTE)

static const char help[] =
    "Usage: rpcsim serve [SCENARIO] [OPTIONS] [-- COMMAND...]\n"
    "\n"
    "Starts a cluster on loopback for real clients, and writes its site files. Without a scenario\n"
    "it has 2 NameNodes, 3 DataNodes, 2 ResourceManagers and 3 NodeManagers. It runs COMMAND with\n"
    "HADOOP_CONF_DIR and RPCSIM_DIR set, or else prints a ready line and stays up.\n"
    "\n"
    "  --dir DIR               for site files, control socket and database (default: a new one)\n"
    "  --json                  print the ready line, with every address, and the result as JSON\n"
    "  --exit-on-stdin-close   stop when standard input ends\n"
    "  --timeout TIME          end COMMAND if it runs this long, and exit with 124\n"
    "  --known-good            COMMAND passes on a healthy cluster, so its failure is evidence\n"
    "  --trace                 store every message, in the table `messages`\n"
    "  --set KEY=VALUE         as for `rpcsim run`; so are --seed and --log\n"
    "\n"
    "It exits with COMMAND's status; if that is 0, with 1 when a check failed.\n"
    "\n"
    "Example: rpcsim serve -- hdfs dfs -ls /\n";

typedef struct request {
    scenario_set set;
    run_options options;
    const char *directory;
    bool as_json;
    bool exits_on_input_close;
    serving serving;
} request;

static void announce(const request *asked, serving *self)
{
    if (asked->as_json)
        print_json_line(status_as_json(self));
    else
        printf("ready: HADOOP_CONF_DIR=%s\n", self->directory);
    fflush(stdout);
}

static bool has_leaders(const node_cluster *cluster)
{
    for (const node_group *group = cluster->layout->groups; group; group = group->next)
        if (group_is_elected(group) && !node_active_in(cluster->nodes, group))
            return false;
    return true;
}

static void let_clients_in(void *context)
{
    request *asked = context;
    serving *self = &asked->serving;
    bool worked = control_open(self, &self->loop->problem);
    if (worked && asked->exits_on_input_close)
        watch_input(self);
    if (worked && !self->command)
        announce(asked, self);
    else if (worked && !self->stop_signal)
        worked = child_start(self, &self->loop->problem);
    outcome_start_clock(self);
    self->loop->stopped |= !worked;
}

/* Faults at time 0 come first, or a quick client could reach a node that is meant to be down. */
static void become_ready(request *asked)
{
    serving *self = &asked->serving;
    self->is_ready = true;
    run_start_script(self->run);
    rpc_loop_at(self->loop, self->loop->now_ns, let_clients_in, asked);
}

static void await_ready(void *context)
{
    request *asked = context;
    rpc_loop *loop = asked->serving.loop;
    const live_cluster *cluster = run_cluster(asked->serving.run);
    if (has_leaders(&cluster->nodes) && census_workers_are_in(recording_census(cluster->recording)))
        become_ready(asked);
    else if (loop->now_ns < READY_PATIENCE_NS)
        rpc_loop_at(loop, loop->now_ns + READY_POLL_NS, await_ready, asked);
    else
        loop->stopped =
            !rpc_fail(&loop->problem, RPC_EXIT_MACHINE,
                      "the workers have not registered after two minutes; try --log info");
}

static void stay_up(request *asked)
{
    serving *self = &asked->serving;
    live_cluster *cluster = run_cluster(self->run);
    self->loop = cluster->network->loop;
    self->uv = rpc_tcp_uv_loop(sim_network_tcp(cluster->network));
    watch_signals(self);
    if (site_files_write(self->plan, &cluster->nodes, self->directory, &self->loop->problem)) {
        rpc_loop_at(self->loop, 0, await_ready, asked);
        run_until(self->run, RPC_NEVER);
    }
    if (cluster->network->turned_away)
        fprintf(stderr,
                "rpcsim serve: %" PRIu64
                " connections were refused for want of open files; raise `ulimit -Hn`\n",
                cluster->network->turned_away);
    outcome_note(self);
    stop_watching(self);
    control_close(self);
}

/* Standard output is COMMAND's, so beside one the summary goes to standard error. */
static int conclude(request *asked, store *results, const run_result *result, const char *database)
{
    const serving *self = &asked->serving;
    FILE *out = self->command ? stderr : stdout;
    rpc_problem problem;
    if (!print_result(results, result, asked->as_json, out, &problem))
        return complain(&problem);
    if (!asked->as_json && (result->verdict.calls || self->child_status))
        fprintf(out, "\n%s", verdict_text(&result->verdict, &asked->serving.heap));
    if (!asked->as_json)
        fprintf(out, "\nResults are in %s\n", database);
    if (self->timed_out) {
        fprintf(stderr, "rpcsim serve: the command was ended at its --timeout\n");
        return TIMED_OUT_STATUS;
    }
    if (self->child_status)
        return self->child_status;
    if (self->command && self->stop_signal)
        return SIGNAL_STATUS_BASE + self->stop_signal;
    return result->row.passed ? RPC_EXIT_OK : RPC_EXIT_FAILED;
}

static const char *user_name(rpc_heap *heap)
{
    uv_passwd_t user;
    if (uv_os_get_passwd(&user))
        return NULL;
    const char *name = rpc_copy_text(heap, user.username);
    uv_os_free_passwd(&user);
    return name;
}

static int serve(request *asked)
{
    serving *self = &asked->serving;
    rpc_problem problem;
    if (!directory_take(self, asked->directory, &problem))
        return complain(&problem);
    /* An earlier cluster's must not pass for this one's. */
    unlinkat(self->directory_fd, OUTCOME_FILE, 0);
    const char *database = rpc_format(&self->heap, "%s/" DEFAULT_DATABASE, self->directory);
    store *results = store_open(database, STORE_APPEND, &problem);
    if (!results)
        return complain(&problem);
    raise_descriptor_limit();
    asked->options.superuser = user_name(&self->heap);
    self->run = run_begin(self->plan, &asked->options, results, &self->heap, &problem);
    if (self->run)
        stay_up(asked);
    run_result result;
    bool worked = self->run && run_end(self->run, &result, &problem) &&
                  outcome_write(self, &result, &problem);
    int status = worked ? conclude(asked, results, &result, database) : complain(&problem);
    store_close(results);
    close(self->directory_fd);
    if (!worked)
        control_answer_stoppers(self, problem.status,
                                rpc_format(&self->heap, "%s\n", problem.text));
    else
        control_answer_stoppers(self, result.row.passed ? RPC_EXIT_OK : RPC_EXIT_FAILED,
                                result.row.passed ? "stopped\n" : "stopped; a check failed\n");
    return status;
}

static int parse_and_serve(request *asked, int argc, char **argv)
{
    static const struct option options[] = {
        {"dir", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"exit-on-stdin-close", no_argument, NULL, 'x'},
        {"timeout", required_argument, NULL, 'T'},
        {"known-good", no_argument, NULL, 'k'},
        {"trace", no_argument, NULL, 'M'},
        RUN_OPTIONS,
    };
    serving *self = &asked->serving;
    argc = cut_command(argc, argv, &self->command);
    int status;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;) {
        if (option == 'd')
            asked->directory = optarg;
        else if (option == 'j')
            asked->as_json = true;
        else if (option == 'x')
            asked->exits_on_input_close = true;
        else if (option == 'k')
            self->is_known_good = true;
        else if (option == OPTIONS_DONE ||
                 (status = option == 'T' ? take_timeout(argv[0], optarg, &self->timeout_ns)
                                         : take_run_option(argv[0], option, &asked->set,
                                                           &asked->options)) != RPC_EXIT_OK)
            return status;
    }
    if (argc - optind > 1)
        return complain_of_usage(argv[0], "it serves one scenario; put `--` before a command");
    if (self->command && !self->command[0])
        return complain_of_usage(argv[0], "no command follows `--`");
    if (!self->command && (self->timeout_ns || self->is_known_good))
        return complain_of_usage(argv[0], "--timeout and --known-good are for a command");
    asked->set.is_for_serving = true;
    status = optind < argc ? scenario_set_load_file(&asked->set, argv[optind], NULL)
                           : scenario_set_load_file(&asked->set, "default cluster", "name: serve");
    if (status != RPC_EXIT_OK)
        return status;
    self->plan = scenario_set_at(&asked->set, 0);
    if (self->plan->next_variant)
        fprintf(stderr, "%s: serving the scenario itself; its variants are for `rpcsim run`\n",
                argv[optind]);
    return serve(asked);
}

int command_serve(int argc, char **argv, const node_catalog *catalog)
{
    request asked = {.set.catalog = catalog, .options = {.transport = RUN_OVER_TCP, .log = stderr}};
    int status = parse_and_serve(&asked, argc, argv);
    rpc_heap_sweep(&asked.serving.heap);
    rpc_heap_sweep(&asked.set.heap);
    return status;
}
