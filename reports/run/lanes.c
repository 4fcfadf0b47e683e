/* A lane for each master, with its role and the faults aimed at it, and one for each other kind of
 * fault. Lanes are painted pixel by pixel, so any number of events makes few shapes. */
#include <string.h>

#include "reports/run/profile.h"

#define MAX_MASTER_LANES 8
#define MAX_FAULT_LANES 4
#define MAX_LANES (MAX_MASTER_LANES + MAX_FAULT_LANES)
#define LANE_HEIGHT 40
#define FAULT_INK "#a33d00"

static const struct {
    const char *name, *fill, *ink;
} states[] = {{"active", CHART_BLUE, "#ffffff"},
              {"standby", CHART_GREY, CHART_BLACK},
              {"observer", CHART_SKY, CHART_BLACK},
              {"down", CHART_BLACK, "#ffffff"}};

/* What a pixel holds: nothing, or one more than an index into `states`, or a fault. */
#define FAULT (RPC_COUNT(states) + 1)

typedef struct lane {
    const story_master *master; /* or NULL */
    uint8_t roles[PLOT_WIDE], faults[PLOT_WIDE];
    int free_from; /* the first pixel that no fault's label covers */
} lane;

typedef struct lanes {
    plot *chart;
    story *run;
    int width;
    size_t count, master_count;
    const char *names[MAX_LANES];
    lane all[MAX_LANES];
} lanes;

static int pixel_of(const lanes *self, int64_t at_us)
{
    double fraction = (double)at_us / (double)self->run->shown_us;
    return (int)RPC_MIN(self->width * RPC_MAX(fraction, 0), self->width);
}

static double seconds_at(const lanes *self, double pixel)
{
    return pixel / self->width * (double)self->run->shown_us / 1e6;
}

static bool is_aimed_at(const story_fault *fault, const story_master *master)
{
    return story_mentions(fault->target, master->name) || strcmp(fault->target, master->group) == 0;
}

static bool has_master_lane(const lanes *self, const story_fault *fault)
{
    for (size_t i = 0; i < self->master_count; i++)
        if (is_aimed_at(fault, self->all[i].master))
            return true;
    return false;
}

/* The last lane takes every kind that found no room. */
static size_t lane_of_kind(lanes *self, const char *action)
{
    size_t i = self->master_count;
    while (i < self->count && strcmp(self->names[i], action) != 0)
        i++;
    if (i == self->master_count + MAX_FAULT_LANES)
        self->names[--i] = "others";
    else if (i == self->count)
        self->names[self->count++] = action;
    return i;
}

static void paint_roles(const lanes *self, lane *row)
{
    const story_role *roles = ARRAY_ITEMS(row->master->roles, story_role);
    size_t count = ARRAY_SIZE(row->master->roles, story_role);
    for (size_t i = 0; i < count; i++) {
        int from = pixel_of(self, roles[i].from_us);
        int until = i + 1 < count ? pixel_of(self, roles[i + 1].from_us) : self->width;
        for (size_t state = 0; state < RPC_COUNT(states) && until > from; state++)
            if (strcmp(roles[i].state, states[state].name) == 0)
                memset(row->roles + from, (int)state + 1, (size_t)(until - from));
    }
}

static void paint_fault(lanes *self, size_t index, const story_fault *fault)
{
    const int least_width = 3;
    lane *row = &self->all[index];
    int from = RPC_MIN(pixel_of(self, fault->start_us), self->width - least_width);
    int until = RPC_MAX(pixel_of(self, fault->end_us), from + least_width);
    memset(row->faults + from, FAULT, (size_t)(until - from));

    bool is_own = row->master && strcmp(fault->target, row->master->name) == 0;
    const char *text =
        chart_fit(self->chart, is_own ? fault->action : fault->label, self->width / 2);
    int text_from = RPC_MIN(from, self->width + CHART_RIGHT - chart_text_width(text));
    if (text_from < row->free_from)
        return;
    row->free_from = text_from + chart_text_width(text) + 8;
    plot_say(self->chart, "set label '%s' at %f,%zu-%.2f front textcolor '" FAULT_INK "'\n",
             plot_text(self->chart, text), seconds_at(self, text_from), index,
             row->master ? 0.31 : 0.16);
}

static void draw_stretches(const lanes *self, size_t index, size_t value)
{
    const uint8_t *pixels = value == FAULT ? self->all[index].faults : self->all[index].roles;
    bool is_strip = value == FAULT && self->all[index].master;
    double top = is_strip ? -0.12 : 0.04, bottom = is_strip ? 0.01 : 0.46;
    for (int from = 0, until; from < self->width; from = until) {
        for (until = from + 1; until < self->width && pixels[until] == pixels[from];)
            until++;
        if (pixels[from] != value)
            continue;
        plot_data(self->chart, "%f %f %f %f\n", seconds_at(self, from), seconds_at(self, until),
                  (double)index + top, (double)index + bottom);
        if (value != FAULT && until - from > chart_text_width(states[value - 1].name) + 8)
            plot_say(self->chart, "set label '%s' at %f,%zu+0.24 front textcolor '%s'\n",
                     states[value - 1].name, seconds_at(self, from + 4), index,
                     states[value - 1].ink);
    }
}

bool draw_lanes(plot *chart, story *run, int *left)
{
    lanes *self = RPC_NEW(&run->heap, lanes);
    self->chart = chart;
    self->run = run;
    for (const story_master *master = rpc_map_first(&run->masters);
         master && self->count < MAX_MASTER_LANES; master = rpc_map_next(master)) {
        self->all[self->count].master = master;
        self->names[self->count++] = master->name;
    }
    self->master_count = self->count;
    const story_fault *faults = ARRAY_ITEMS(run->faults, story_fault);
    size_t fault_count = ARRAY_SIZE(run->faults, story_fault);
    for (size_t i = 0; i < fault_count; i++)
        if (!has_master_lane(self, &faults[i]))
            lane_of_kind(self, faults[i].action);
    if (self->count == 0)
        return false;

    *left = chart_row_names(chart, self->names, self->count);
    self->width = chart->width - *left - CHART_RIGHT;
    for (size_t i = 0; i < self->master_count; i++)
        paint_roles(self, &self->all[i]);
    for (size_t i = 0; i < fault_count; i++) {
        for (size_t index = 0; index < self->master_count; index++)
            if (is_aimed_at(&faults[i], self->all[index].master))
                paint_fault(self, index, &faults[i]);
        if (!has_master_lane(self, &faults[i]))
            paint_fault(self, lane_of_kind(self, faults[i].action), &faults[i]);
    }
    for (size_t value = 1; value <= FAULT; value++) {
        chart_series(chart, MARK_BOX, value == FAULT ? CHART_RED : states[value - 1].fill,
                     value == FAULT ? "fault" : states[value - 1].name);
        for (size_t index = 0; index < self->count; index++)
            draw_stretches(self, index, value);
    }
    draw_time_axis(chart, run->shown_us);
    plot_say(chart, "set ytics offset 0,-0.5\n");
    chart_panel(chart, (chart_axes){.title = "Roles and faults",
                                    .height = (int)self->count * LANE_HEIGHT,
                                    .left = *left});
    return true;
}
