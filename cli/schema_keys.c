/* What each key of a scenario takes and means, as an editor shows it. */
#include "cli/schema.h"

/* clang-format off */
#define STEP_KEYS \
    {KEY_OP, "op", "What to do"}, \
    {KEY_PATH, "text", "A path in HDFS; by default one of the caller's own"}, \
    {KEY_TO, "text", "Where a rename goes"}, \
    {KEY_SIZE, "size", "Bytes to write or read"}, \
    {KEY_ACTION, "action", "For setSafeMode"}, \
    {KEY_CONTAINERS, "count", "How many the application's master asks for"}, \
    {KEY_CONTAINER_TIME, "time", "How long each container runs"}
#define SPAN_KEYS \
    {KEY_FROM, "time", "When the line starts"}, \
    {KEY_UNTIL, "time", "Nothing falls due at or after this"}
/* clang-format on */

static const schema_key scenario_keys[] = {
    {KEY_NAME, "text", "Names the run in results; by default the file's stem"},
    {KEY_SEED, "count", "Decides every random draw"},
    {KEY_DURATION, "time", "The run ends here"},
    {KEY_NETWORK, "network", "Latency and jitter of every link"},
    {KEY_CONF, "conf", "Hadoop's keys, in Hadoop's units"},
    {KEY_HADOOP_CONF, "site_or_path", "A folder of site files, which `conf` wins over"},
    {KEY_NODES, "groups", "Groups of nodes, by name"},
    {KEY_FILES, "file+", "What HDFS holds at time 0"},
    {KEY_USERS, "users", "Each user's groups"},
    {KEY_DATA, "data", "Millions of files and blocks, as counts"},
    {KEY_FAULTS, "fault+", "What goes wrong, and when"},
    {KEY_CHAOS, "chaos", "Further faults, drawn from the seed"},
    {KEY_EXPECT, "expectation+", "Checks such as `ops.failed == 0`"},
    {KEY_VARIANTS, "variants", "Changed copies that also run, by name"},
    {0},
};

static const schema_key network_keys[] = {
    {KEY_LATENCY, "time", "One way"},
    {KEY_JITTER, "time", "Added or taken away, uniformly"},
    {0},
};

static const schema_key group_keys[] = {
    {KEY_ROLE, "role", "What the nodes run"},
    {KEY_COUNT, "count", "How many nodes"},
    {KEY_CONF, "conf", "Hadoop keys for this group, over the scenario's"},
    {KEY_PARAMS, "map", "Parameters of a role that a program adds"},
    {KEY_RACKS, "count", "How many racks the nodes are spread over"},
    {KEY_STARTUP, "time", "From a restart until the process runs"},
    {KEY_SERVICE_TIME, "any", "One time or distribution, or a map by method"},
    {KEY_ADDRESS, "any", "Makes the nodes outside servers, one IP:PORT each"},
    {KEY_PORT, "any", "Over TCP, a fixed loopback port for each node"},
    {KEY_ACTIVE, "text", "The first active master, or `none`"},
    {KEY_FAILOVER, "failover", "Whether masters are elected"},
    {KEY_OBSERVERS, "text+", "NameNodes that start as observers"},
    {KEY_FENCING, "fencing+", "Methods, in order"},
    {KEY_APPLICATION_TIME, "time", "How long an application without a master runs"},
    {KEY_THREADS, "count", "Callers for each workload line"},
    {KEY_USER, "text", "Whom the client acts as"},
    {KEY_REAL_USER, "text", "Who logs in and impersonates `user`"},
    {KEY_KEYTAB, "text", "For Kerberos over TCP"},
    {KEY_TOKEN, "boolean", "Logs in with a delegation token alone"},
    {KEY_CALLER_CONTEXT, "text", "A label on each call"},
    {KEY_WORKLOAD, "any_line+", "What the clients do"},
    {0},
};

static const schema_key line_keys[] = {
    STEP_KEYS,
    {KEY_STEPS, "step_or_op+", "A sequence of ops"},
    {KEY_MIX, "mix", "Ops, of which each round draws one by weight"},
    {KEY_AUDIT_LOG, "text", "A NameNode's audit log to replay"},
    {KEY_AT, "time", "Once, at this time"},
    {KEY_EVERY, "time", "On a schedule"},
    {KEY_THINK, "time", "Back to back, with this pause"},
    {KEY_RATE, "text", "Poisson arrivals over the group, such as 200/s"},
    {KEY_FRESH, "boolean", "Each round comes from a new client"},
    SPAN_KEYS,
    {0},
};

static const schema_key logged_line_keys[] = {
    {KEY_AUDIT_LOG, "text", "A NameNode's audit log, plain or gzipped"},
    {KEY_SPEED, "text", "How many times faster than life"},
    {KEY_CHECKSUM, "text", "Refuses a log that has changed"},
    SPAN_KEYS,
    {0},
};

static const schema_key step_keys[] = {
    STEP_KEYS,
    {KEY_WEIGHT, "count", "Its share of a mix"},
    {0},
};

static const schema_key fault_keys[] = {
    {KEY_NAME, "text", "For results and --set"},
    {KEY_DO, "fault_kind+", "Actions, in order"},
    {KEY_AT, "time", "When it fires, or is armed"},
    {KEY_WHEN, "when", "Calls that set it off"},
    {KEY_NODE, "text+", "A node, a group, a rack, GROUP.active or NODE.zkfc"},
    {KEY_BETWEEN, "side+", "The two sides of a network fault; one may be `rest`"},
    {KEY_ONEWAY, "boolean", "Cuts only from the first side to the second"},
    {KEY_FOR, "time", "How long it lasts; by default to the end"},
    {KEY_OPTIONAL, "boolean", "The run passes even if it never fires"},
    {KEY_ROLLING, "rolling", "Strikes the nodes a batch at a time"},
    {KEY_BY, "time", "For delay, delay-reply and skew"},
    {KEY_FACTOR, "text", "For slow: multiplies service times"},
    {KEY_RATE, "text", "For loss: a chance, such as 10%"},
    {KEY_BANDWIDTH, "text", "For throttle, such as 1MiB/s"},
    {KEY_TO, "text", "For failover: the next active"},
    {KEY_EXCEPTION, "text", "For throw: a Java class"},
    {KEY_CONF, "conf", "For configure: new values in the site files"},
    {KEY_USERS, "users", "For configure: new groups of users"},
    {0},
};

static const schema_key when_keys[] = {
    {KEY_METHOD, "text+", "The methods to watch"},
    {KEY_NTH, "count", "Only this arrival"},
    {KEY_FIRST, "count", "Only the first so many arrivals"},
    {KEY_NEXT, "count", "Only so many arrivals from `at` on"},
    {KEY_STAGE, "stage", "How far the call has come"},
    {0},
};

static const schema_key chaos_keys[] = {
    {KEY_FAULTS, "count", "How many to draw"},
    {KEY_KINDS, "fault_kind+", "The actions to draw from"},
    {KEY_NODES, "text+", "Whom to strike"},
    {KEY_FROM, "time", "No fault comes earlier"},
    {KEY_UNTIL, "time", "The cluster is healed here"},
    {0},
};

static const schema_key query_keys[] = {
    {KEY_NAME, "text", "Names the check"},
    {KEY_SQL, "text", "A SELECT of one number from this run's tables"},
    {KEY_IS, "text", "A comparison, such as `> 0`"},
    {0},
};

static const schema_key variant_keys[] = {
    {KEY_SET, "map", "Changes, as with --set"},
    {KEY_EXPECT, "expectation+", "Replaces the scenario's"},
    {0},
};

static const schema_key file_keys[] = {
    {KEY_PATH, "text", "Missing parents are made"},
    {KEY_DIRECTORY, "boolean", "Or end the path with /"},
    {KEY_CONTENT, "any", "Its text"},
    {KEY_FROM, "text", "A local file, relative to the scenario"},
    {KEY_SIZE, "size", "That many zeroes"},
    {KEY_OWNER, "text", "By default the superuser"},
    {KEY_GROUP, "text", "By default the parent's"},
    {KEY_MODE, "text", "In octal"},
    {KEY_REPLICATION, "count", "By default dfs.replication"},
    {KEY_BLOCK_SIZE, "size", "By default dfs.blocksize"},
    {0},
};

static const schema_key data_keys[] = {
    {KEY_BLOCKS, "count", "How many blocks"},
    {KEY_FILES, "count", "How many files; by default one for each block"},
    {0},
};

static const schema_key rolling_keys[] = {
    {KEY_BATCH, "count", "Nodes at a time"},
    {KEY_GAP, "time", "Between batches"},
    {0},
};

static const schema_key site_keys[] = {
    {KEY_PATH, "text", "The folder"},
    {KEY_NAMESERVICE, "text", "Which of several"},
    {0},
};

const schema_shape schema_shapes[SHAPE_LIMIT] = {
    [SHAPE_SCENARIO] = {"scenario", scenario_keys},
    [SHAPE_NETWORK] = {"network", network_keys},
    [SHAPE_GROUP] = {"group", group_keys},
    [SHAPE_LINE] = {"line", line_keys},
    [SHAPE_LOGGED_LINE] = {"logged_line", logged_line_keys},
    [SHAPE_STEP] = {"step", step_keys},
    [SHAPE_FAULT] = {"fault", fault_keys},
    [SHAPE_WHEN] = {"when", when_keys},
    [SHAPE_CHAOS] = {"chaos", chaos_keys},
    [SHAPE_QUERY] = {"query", query_keys},
    [SHAPE_VARIANT] = {"variant", variant_keys},
    [SHAPE_FILE] = {"file", file_keys},
    [SHAPE_DATA] = {"data", data_keys},
    [SHAPE_ROLLING] = {"rolling", rolling_keys},
    [SHAPE_SITE] = {"site", site_keys},
};
