#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/serve/serve.h"

static const char help[] =
    "Usage: rpcsim ctl [--dir DIR] fault SPEC | heal | status [--json] | verdict | stop\n"
    "\n"
    "Controls a cluster that `rpcsim serve` is running. DIR defaults to $" DIRECTORY_VARIABLE ".\n"
    "\n"
    "  fault SPEC   a fault as in a scenario, now unless it has `at` or `when`; returns once it "
    "has\n"
    "               taken effect or is armed\n"
    "  heal         end every fault in force, and restart the nodes that are down\n"
    "  status       each node's role, state and address, and the faults in force\n"
    "  verdict      what the outside clients have done wrong so far; exits 1 if anything\n"
    "  stop         stop the cluster and store its results; exits 1 if a check failed\n"
    "\n"
    "Example: rpcsim ctl fault '{do: crash, node: nn.active, for: 10s}'\n";

static int connect_to(const char *directory)
{
    int directory_fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory_fd < 0)
        return -1;
    struct sockaddr_un address = directory_socket_address(directory_fd);
    int control = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected =
        control >= 0 && connect(control, (struct sockaddr *)&address, sizeof address) == 0;
    int error = errno;
    close(directory_fd);
    if (!connected && control >= 0)
        close(control);
    errno = error;
    return connected ? control : -1;
}

static int ask(const char *directory, const char *verb, const char *argument)
{
    int control = connect_to(directory);
    if (control < 0) {
        fprintf(stderr, "%s: %s\n", directory,
                errno == EACCES ? "only the user who started this cluster can control it"
                                : "no cluster is being served from this directory");
        return RPC_EXIT_INPUT;
    }
    /* A refusal closes the socket before the request is read. */
    signal(SIGPIPE, SIG_IGN);
    dprintf(control, "%s\n%s", verb, argument);
    shutdown(control, SHUT_WR);
    FILE *answer = fdopen(control, "r");
    int status = fgetc(answer) - '0';
    for (int letter; (letter = fgetc(answer)) != EOF;)
        fputc(letter, status > RPC_EXIT_FAILED ? stderr : stdout);
    fclose(answer);
    if (status >= 0)
        return status;
    fprintf(stderr, "%s: the cluster stopped before it answered\n", directory);
    return RPC_EXIT_MACHINE;
}

int command_ctl(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    static const struct option options[] = {{"dir", required_argument, NULL, 'd'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    static const char *const verbs[] = {"fault", "heal", "status", "verdict", "stop", NULL};
    const char *directory = getenv(DIRECTORY_VARIABLE);
    bool as_json = false;
    int status;
    for (int option;
         (option = next_option(argc, argv, ":h", options, help, &status)) != OPTIONS_END;) {
        if (option == OPTIONS_DONE)
            return status;
        directory = option == 'd' ? optarg : directory;
        as_json |= option == 'j';
    }
    int verb = optind < argc ? find_word(argv[optind], verbs) : -1;
    if (verb < 0)
        return complain_of_usage(argv[0], "say what to do: fault, heal, status, verdict or stop");
    bool is_fault = verb == 0;
    if (argc - optind != 1 + is_fault)
        return complain_of_usage(argv[0],
                                 is_fault ? "`%s` takes one argument; put the fault in quotes"
                                          : "`%s` takes no argument",
                                 verbs[verb]);
    if (as_json && strcmp(verbs[verb], "status") != 0)
        return complain_of_usage(argv[0], "--json is for `status`");
    if (!directory)
        return complain_of_usage(argv[0],
                                 "name the cluster with --dir, or set " DIRECTORY_VARIABLE);
    return ask(directory, verbs[verb], is_fault ? argv[optind + 1] : as_json ? "json" : "");
}
