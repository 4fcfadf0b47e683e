/* Writes a tree as YAML that reads back as the same tree, with aliases written out. */
#include <stdlib.h>
#include <yaml.h>

#include "scenarios/engine/load/loader.h"

typedef struct writer {
    loader *loader;
    yaml_emitter_t emitter;
    yaml_event_t event;
    rpc_buffer text;
} writer;

static int take_output(void *context, unsigned char *bytes, size_t size)
{
    writer *self = context;
    rpc_buffer_append(&self->text, self->loader->heap, bytes, size);
    return self->text.size <= TREE_MAX_BYTES;
}

/* `made` is what the call that filled in the event returned. */
static void emit(writer *self, const tree *at, int made)
{
    if (made && yaml_emitter_emit(&self->emitter, &self->event))
        return;
    yaml_emitter_delete(&self->emitter);
    if (!made)
        load_refuse(self->loader, at, "this name is not UTF-8 text");
    load_refuse(self->loader, at, "with its aliases written out, the scenario is over %d MiB",
                TREE_MAX_MIB);
}

static void write_value(writer *self, const tree *value)
{
    yaml_event_t *event = &self->event;
    if (value->kind == TREE_NULL || value->kind == TREE_TEXT) {
        const char *text = value->kind == TREE_NULL ? "null" : value->text;
        bool may_be_plain = value->kind == TREE_NULL || !load_spells_null(text);
        emit(self, value,
             yaml_scalar_event_initialize(event, NULL, NULL, (const yaml_char_t *)text, -1,
                                          may_be_plain, true, YAML_ANY_SCALAR_STYLE));
        return;
    }
    bool is_map = value->kind == TREE_MAP;
    yaml_mapping_style_t map_style = value->flow ? YAML_FLOW_MAPPING_STYLE : YAML_ANY_MAPPING_STYLE;
    yaml_sequence_style_t list_style =
        value->flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_ANY_SEQUENCE_STYLE;
    emit(self, value,
         is_map ? yaml_mapping_start_event_initialize(event, NULL, NULL, true, map_style)
                : yaml_sequence_start_event_initialize(event, NULL, NULL, true, list_style));
    for (size_t i = 0; i < value->count; i++) {
        const tree_entry *entry = &value->entries[i];
        if (entry->value->kind == TREE_REMOVED)
            continue;
        if (is_map)
            write_value(self, entry->key);
        write_value(self, entry->value);
    }
    emit(self, value,
         is_map ? yaml_mapping_end_event_initialize(event)
                : yaml_sequence_end_event_initialize(event));
}

const char *tree_write(loader *self, const tree *root)
{
    writer output = {.loader = self};
    if (!yaml_emitter_initialize(&output.emitter))
        abort();
    yaml_emitter_set_output(&output.emitter, take_output, &output);
    yaml_emitter_set_unicode(&output.emitter, true);
    yaml_emitter_set_width(&output.emitter, -1);
    emit(&output, root, yaml_stream_start_event_initialize(&output.event, YAML_UTF8_ENCODING));
    emit(&output, root,
         yaml_document_start_event_initialize(&output.event, NULL, NULL, NULL, true));
    write_value(&output, root);
    emit(&output, root, yaml_document_end_event_initialize(&output.event, true));
    emit(&output, root, yaml_stream_end_event_initialize(&output.event));
    yaml_emitter_delete(&output.emitter);
    rpc_buffer_append(&output.text, self->heap, "", 1);
    return (const char *)output.text.bytes;
}
