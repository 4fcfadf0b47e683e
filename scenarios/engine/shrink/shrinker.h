/* What the parts of the shrinker share. A candidate is a changed copy of the scenario's tree. */
#ifndef SCENARIOS_ENGINE_SHRINK_SHRINKER_H
#define SCENARIOS_ENGINE_SHRINK_SHRINKER_H

#include "scenarios/engine/load/draft.h"
#include "scenarios/engine/shrink/trial.h"

typedef struct shrinker {
    loader *loader; /* for trees and quantities; a failure of the machine jumps out through it */
    shrink_options options;
    const scenario *original;
    const tree *best;
    trial first, latest; /* of the original, and of `best` */
    size_t runs, gains;
    bool needs_faults;      /* without its faults, the original did not fail so */
    bool needs_every_fault; /* nor may a candidate, with any one of them left out */
} shrinker;

/* sameness.c */

/* Runs `best`, which is still the original, and learns how it fails. False if it does not. */
bool shrinker_begin(shrinker *self);
/* Makes the candidate the best if it fails as the original did. */
bool shrinker_try(shrinker *self, const tree *candidate);
bool is_heal(const tree *item);

/* The passes. Each tries smaller copies of `best`. */

void shrink_expectations(shrinker *self);
void shrink_faults(shrinker *self);
void shrink_cluster(shrinker *self);
void shrink_time(shrinker *self);
/* Drops `optional` from the faults. */
void shrink_wording(shrinker *self);

/* edit.c */

/* The way to a value: each step is a position in a list or a map. */
typedef struct tree_path {
    size_t steps[TREE_MAX_DEPTH];
    size_t depth;
} tree_path;

const tree *path_get(const tree *root, tree_path path);
/* A copy of `root` with the value replaced, or with NULL, taken out. */
const tree *path_set(loader *self, const tree *root, tree_path path, const tree *value);
/* The paths that match a pattern such as "nodes.*.count", last first, so that taking one out
 * leaves those after it valid. A map that stands for a list of one must have been made a list. */
typedef struct path_list {
    const tree_path *paths;
    size_t count;
} path_list;
path_list paths_matching(loader *self, const tree *root, const char *pattern);
/* A value that has loaded, without the spaces that quotes may have kept around it. */
const char *trimmed_text(loader *self, const tree *value);

#endif
