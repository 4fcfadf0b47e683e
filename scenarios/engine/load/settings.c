/* `conf`: Hadoop's own keys. */
#include <string.h>

#include "scenarios/engine/load/loader.h"

name_list modelled_keys(loader *self)
{
    name_list keys = {0};
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++)
        names_add(self->heap, &keys, conf_key_name(key));
    return keys;
}

static const char *typo_advice(loader *self, const tree *key)
{
    name_list keys = modelled_keys(self);
    const char *meant = names_typo(keys, key->text);
    rpc_free((void *)keys.names);
    return meant ? rpc_format(self->heap, "; did you mean `%s`?", meant) : "";
}

static void note_ignored(loader *self, const tree *key)
{
    if (!key->place.line && strncmp(key->place.origin, OPTION_VARY, strlen(OPTION_VARY)) == 0)
        load_refuse(self, key,
                    "`%.200s` is not modelled, so its values would all give one result%s",
                    key->text, typo_advice(self, key));
    if (names_claim(self->heap, &self->ignored_index, key->text, key))
        return;
    names_add(self->heap, &self->ignored_lines,
              rpc_format(self->heap, "%s: `%s` is not modelled, so it %s%s", load_place(self, key),
                         key->text,
                         self->is_for_serving ? "is ignored by the cluster" : "is ignored",
                         typo_advice(self, key)));
}

const conf *load_settings(loader *self, const tree_entry *entry, const conf *base)
{
    if (!entry)
        return base;
    const tree *map = load_map(self, entry->value, "`conf`");
    conf *settings = conf_create(self->heap, base);
    for (size_t i = 0; i < map->count; i++) {
        const tree *key = map->entries[i].key;
        const tree *value = map->entries[i].value;
        if (value->kind == TREE_REMOVED)
            continue;
        if (value->kind == TREE_LIST || value->kind == TREE_MAP)
            load_refuse(self, value,
                        "a Hadoop key is written in full and takes a single value, "
                        "as in `ipc.client.ping: false`");
        rpc_problem problem;
        conf_outcome outcome = conf_set(settings, key->text, value->text, &problem);
        if (outcome == CONF_REFUSED)
            load_refuse(self, value, "%s", problem.text);
        if (outcome == CONF_IGNORED)
            note_ignored(self, key);
    }
    return settings;
}
