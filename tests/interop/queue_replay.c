/* Plays a script on the queue and scheduler that Hadoop keys choose for port 8020, and prints what
 * they decide, for FairCallQueueTest to compare with Hadoop's classes.
 *
 *   queue_replay HANDLERS KEY=VALUE... < SCRIPT
 *
 * The lines are `put ID USER`, `take QUEUED_NS HANDLED_NS SERVED_NS LOCK_MODE` and `sweep`. */
#include <stdio.h>
#include <stdlib.h>

#include "nodes/queue_settings.h"

typedef struct scripted_call {
    rpc_queued_call call;
    int64_t id;
} scripted_call;

typedef struct replay {
    rpc_heap heap;
    rpc_host host;
    rpc_queueing chosen;
    rpc_call_queue *queue;
    rpc_scheduler *scheduler;
    size_t waiting;
} replay;

static int64_t next_number(char **words)
{
    return strtoll(strsep(words, " "), NULL, 10);
}

static void put(replay *self, char *words)
{
    static const char *const outcomes[] = {
        [RPC_OFFER_QUEUED] = "queued", [RPC_OFFER_FULL] = "FATAL", [RPC_OFFER_TRY_LATER] = "ERROR"};
    scripted_call *added = RPC_NEW(&self->heap, scripted_call);
    rpc_queued_call *call = &added->call;
    rpc_scheduler *scheduler = self->scheduler;
    added->id = next_number(&words);
    call->user = rpc_copy_text(&self->heap, strsep(&words, "\n"));
    call->level = scheduler ? scheduler->level(scheduler, call) : 0;
    bool is_shed = scheduler && self->chosen.backoff && scheduler->backs_off(scheduler, call);
    rpc_offer_outcome outcome = is_shed ? RPC_OFFER_FULL : self->queue->offer(self->queue, call);
    self->waiting += outcome == RPC_OFFER_QUEUED;
    printf("level %u %s\n", call->level, outcomes[outcome]);
}

static void take(replay *self, char *words)
{
    if (!self->waiting) {
        puts("empty");
        return;
    }
    self->waiting--;
    scripted_call taken = *(scripted_call *)self->queue->take(self->queue);
    rpc_call_times times;
    times.queued_ns = next_number(&words);
    times.handled_ns = next_number(&words);
    times.served_ns = next_number(&words);
    rpc_method method = {.lock = (rpc_lock_mode)next_number(&words)};
    taken.call.method = &method;
    if (self->scheduler)
        self->scheduler->handled(self->scheduler, &taken.call, times);
    printf("served %lld\n", (long long)taken.id);
}

static bool configure(replay *self, char **arguments, rpc_problem *problem)
{
    conf *settings = conf_create(&self->heap, NULL);
    queue_source source = {.settings = settings,
                           .catalog = &hadoop_catalog,
                           .port = 8020,
                           .handlers = next_number(arguments++),
                           .problem = problem};
    for (; *arguments; arguments++) {
        const char *name = strsep(arguments, "=");
        rpc_fail(problem, RPC_EXIT_INPUT, "%s is not KEY=VALUE with a modelled key", name);
        if (!*arguments || conf_set(settings, name, *arguments, problem) != CONF_SET)
            return false;
    }
    return queue_settings_read(&source, &self->chosen);
}

int main(int argc, char **argv)
{
    replay self = {0};
    rpc_problem problem = {.text = "usage: queue_replay HANDLERS KEY=VALUE... < SCRIPT"};
    rpc_host_init(&self.host, rpc_loop_create(&self.heap, 1), NULL, "server");
    if (argc < 2 || !configure(&self, argv + 1, &problem)) {
        fprintf(stderr, "%s\n", problem.text);
        return RPC_EXIT_INPUT;
    }
    self.queue = self.chosen.queue->create(&self.host, &self.chosen.settings);
    self.scheduler = self.chosen.scheduler->create(&self.host, &self.chosen.settings);
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *words = line;
        const char *verb = strsep(&words, " \n");
        if (strcmp(verb, "put") == 0) {
            put(&self, words);
        } else if (strcmp(verb, "take") == 0) {
            take(&self, words);
        } else {
            rpc_loop_fire_next(self.host.loop, RPC_NEVER);
            puts("swept");
        }
    }
    self.queue->destroy(self.queue);
    if (self.scheduler)
        self.scheduler->destroy(self.scheduler);
    rpc_loop_destroy(self.host.loop);
    rpc_heap_sweep(&self.heap);
    return RPC_EXIT_OK;
}
