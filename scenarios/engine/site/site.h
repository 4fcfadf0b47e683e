/* A folder of Hadoop's site files, and the cluster that it describes. Everything here belongs to
 * the heap given to site_read. */
#ifndef SCENARIOS_ENGINE_SITE_SITE_H
#define SCENARIOS_ENGINE_SITE_SITE_H

#include "nodes/conf.h"
#include "scenarios/engine/load/names.h"

/* Each kind of daemon reads core-site.xml and then its own file, but not the other's. */
typedef enum site_side {
    SITE_HDFS,
    SITE_YARN,
    SITE_BOTH,
} site_side;

typedef struct site_property {
    rpc_map_entry entry;
    const char *name;  /* today's, if a deprecated one was written */
    const char *value; /* before ${} is expanded; NULL if only `final` was given */
    const char *place; /* "file:line" */
    bool is_final;
    bool is_only_variable; /* in a file that is read for other keys */
} site_property;

/* Text with its ${} expanded. Both are NULL if no file sets it. */
typedef struct site_value {
    const char *text;
    const site_property *from;
} site_value;

/* A value for a modelled key. */
typedef struct site_setting {
    conf_key key;
    const char *name;  /* without a nameservice's or a master's suffix */
    const char *value; /* fencing methods come without arguments */
    const char *place;
    const char *refusal; /* why a run cannot use it, or NULL */
    site_side side;
    uint32_t master; /* from 1, if it is for that one of the side's masters only */
} site_setting;

typedef struct site_masters {
    name_list ids;         /* one empty id without HA; none if the site lacks this side */
    site_value *addresses; /* where clients call each */
} site_masters;

typedef struct site_conf {
    rpc_heap *heap;
    const char *folder;
    rpc_map properties[SITE_BOTH];
    rpc_map used;   /* of the names that count for something */
    rpc_map said;   /* of the errors and warnings */
    conf *defaults; /* Hadoop's */
    size_t expanded_bytes;
    bool has_yarn_file;
    name_list errors;   /* with these Hadoop would not start; each begins with its place */
    name_list warnings; /* probably not what was meant */

    /* From site_describe. */
    name_list nameservices;
    const char *nameservice; /* the chosen one, or NULL */
    const char *why_chosen;  /* NULL if it was asked for or is the only one */
    site_masters masters[SITE_BOTH];
    uint32_t worker_count; /* 0 without a list of them */
    const site_setting *settings;
    size_t setting_count;
} site_conf;

/* properties.c */

/* NULL if the files cannot be read. */
site_conf *site_read(rpc_heap *heap, const char *folder, rpc_problem *problem);
/* Configuration.get, without defaults. A value that cannot be expanded adds an error. */
site_value site_get(site_conf *self, site_side side, const char *name);
/* The same with defaults, as the side that the key is for sees it; NULL if there is none. */
const char *site_lookup(site_conf *self, const char *name);
/* The only side that has a use for the key, or SITE_BOTH. */
site_side site_side_of(const char *name);
void site_mark_used(site_conf *self, const char *name);
/* The names in the files that count for nothing, sorted. */
name_list site_ignored(site_conf *self);
/* Adds to `errors` or `warnings`, once. */
void site_note(site_conf *self, name_list *notes, const char *place, const char *format, ...)
    RPC_PRINTF(4, 5);

/* deprecated.c: the key's name today. */
const char *site_current_name(const char *name);

/* masters.c: finds the masters and the settings. `nameservice` may be NULL. */
void site_describe(site_conf *self, const char *nameservice);
/* site_get for a NameNode's or ResourceManager's key, with the suffixes of that master. */
site_value site_get_for_master(site_conf *self, site_side side, const char *name, size_t index);

/* settings.c: for site_describe. */
void site_find_settings(site_conf *site);

#endif
