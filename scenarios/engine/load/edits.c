/* The `conf` and `users` of a `configure` fault. */
#include "nodes/node.h"
#include "scenarios/engine/load/draft.h"

static void load_edited_settings(loader *self, const tree_entry *entry, node_edit *edit)
{
    /* For its refusals and warnings: each node applies the edit to its own settings. */
    load_settings(self, entry, self->loaded->layout.conf);
    const tree *map = entry->value;
    node_setting *settings = LOAD_ARRAY(self, node_setting, map->count);
    edit->settings = settings;
    TREE_FOREACH(each, map)
        if (each->value->kind != TREE_REMOVED)
            settings[edit->setting_count++] = (node_setting){each->key->text, each->value->text};
}

void load_fault_edit(loader *self, const fault_draft *draft)
{
    const tree_entry *const *of = draft->given.of;
    if (!of[KEY_CONF] && !of[KEY_USERS])
        load_refuse(self, draft->given.at, "`configure` needs `conf` or `users`");
    if (of[KEY_FOR] && draft->actions == ACTION(CONFIGURE))
        load_refuse(self, of[KEY_FOR]->key,
                    "`configure` takes no `for`; undo it with another `configure`");
    node_edit *edit = RPC_NEW(self->heap, node_edit);
    if (of[KEY_CONF])
        load_edited_settings(self, of[KEY_CONF], edit);
    edit->users = load_users(self, of[KEY_USERS], &edit->user_count);
    draft->fault->edit = edit;
}
