/* The loop's timers against a plain array. */
#include "rpc/loop.h"
#include "rpc/random.h"
#include "tests/support/testing.h"

enum {
    TIMERS = 600
};

typedef struct model_timer {
    rpc_timer handle;
    int64_t due_ns, order;
    bool running;
} model_timer;

static void fire(void *context)
{
    model_timer *timer = context;
    assert_true(timer->running);
    timer->running = false;
}

static void fire_and_compare(rpc_loop *loop, model_timer *timers, int64_t limit_ns)
{
    model_timer *first = NULL;
    for (model_timer *timer = timers; timer < timers + TIMERS; timer++)
        if (timer->running && timer->due_ns <= limit_ns &&
            (!first || timer->due_ns < first->due_ns ||
             (timer->due_ns == first->due_ns && timer->order < first->order)))
            first = timer;
    assert_int_equal(rpc_loop_fire_next(loop, limit_ns), first != NULL);
    assert_true(!first || (!first->running && loop->now_ns == first->due_ns));
}

static void random_starts_and_cancels_fire_as_the_model_says(void **state)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        rpc_heap heap = {0};
        rpc_loop *loop = rpc_loop_create(&heap, seed);
        rpc_random random = rpc_random_stream(seed, "timers", "");
        model_timer timers[TIMERS] = {0};
        for (int64_t step = 0; step < 20000; step++) {
            model_timer *timer = &timers[rpc_random_below(&random, TIMERS)];
            /* Few distinct times, near and far, so that ties are common. */
            int64_t time_ns =
                loop->now_ns + rpc_random_below(&random, 8) * (step % 3 ? 5 * RPC_MS : RPC_SECOND);
            int64_t choice = rpc_random_below(&random, 10);
            if (choice <= (int64_t)seed / 2) {
                fire_and_compare(loop, timers, time_ns);
                continue;
            }
            rpc_loop_cancel(loop, &(rpc_timer){timer->handle});
            timer->running = false;
            if (choice < 9)
                *timer =
                    (model_timer){rpc_loop_at(loop, time_ns, fire, timer), time_ns, step, true};
        }
        for (int i = 0; i <= TIMERS; i++)
            fire_and_compare(loop, timers, RPC_NEVER);
        rpc_loop_destroy(loop);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_starts_and_cancels_fire_as_the_model_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
