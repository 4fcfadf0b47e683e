#include "reports/run/scatter.h"

#define OUTCOMES (STORE_PENDING + 1)
#define COLUMNS 256
#define ROWS 192 /* four to each doubling of latency */
#define MAX_POINTS 3000

/* A latency of 0 marks an empty place. */
typedef struct column {
    scatter_point rows[ROWS];
    scatter_point slowest;
} column;

struct scatter {
    column columns[OUTCOMES][COLUMNS];
};

scatter *scatter_create(rpc_heap *heap)
{
    return RPC_NEW(heap, scatter);
}

static int row_of(int64_t latency_us)
{
    int doublings = 63 - __builtin_clzll((uint64_t)latency_us);
    if (doublings >= ROWS / 4)
        return ROWS - 1;
    return 4 * doublings + (int)((latency_us * 4 >> doublings) & 3);
}

void scatter_add(scatter *grid, int64_t duration_us, scatter_point point)
{
    point.latency_us = RPC_MAX(point.latency_us, 1);
    int64_t x = point.start_us / (RPC_MAX(duration_us, 0) / COLUMNS + 1);
    column *place = &grid->columns[point.outcome][RPC_MIN(RPC_MAX(x, 0), COLUMNS - 1)];
    scatter_point *cell = &place->rows[row_of(point.latency_us)];
    if (cell->latency_us == 0)
        *cell = point;
    if (point.latency_us > place->slowest.latency_us)
        place->slowest = point;
}

/* Takes one point from each square of `side` by `side` cells. */
static void choose_by_squares(const column *columns, int side, rpc_heap *heap, rpc_buffer *points)
{
    for (int left = 0; left < COLUMNS; left += side) {
        bool taken[ROWS] = {0};
        for (const column *place = columns + left; place < columns + left + side; place++) {
            if (place->slowest.latency_us == 0)
                continue;
            rpc_buffer_append(points, heap, &place->slowest, sizeof place->slowest);
            taken[row_of(place->slowest.latency_us) / side] = true;
        }
        for (int row = 0; row < ROWS; row++) {
            /* Starting at a different column in each square keeps a crowd from looking striped. */
            int first = row / side % side;
            for (int i = 0; i < side && !taken[row / side]; i++) {
                const scatter_point *cell = &columns[left + (first + i) % side].rows[row];
                taken[row / side] = cell->latency_us > 0;
                if (cell->latency_us > 0)
                    rpc_buffer_append(points, heap, cell, sizeof *cell);
            }
        }
    }
}

void scatter_choose(const scatter *grid, rpc_heap *heap, rpc_buffer *points)
{
    size_t start = points->size;
    for (int side = 1; side <= COLUMNS; side *= 2) {
        points->size = start;
        for (int outcome = 0; outcome < OUTCOMES; outcome++)
            choose_by_squares(grid->columns[outcome], side, heap, points);
        if (points->size - start <= MAX_POINTS * sizeof(scatter_point))
            return;
    }
}
