/* Builds a tree from libyaml's events, so that a limit stops the parse as soon as it is passed. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "scenarios/engine/load/loader.h"

/* What a value adds to a document besides its text, at the least. */
#define PUNCTUATION_BYTES 2

typedef struct anchored {
    rpc_map_entry entry;
    const tree *value; /* NULL until the value ends */
    size_t bytes;
} anchored;

typedef struct reader {
    loader *loader;
    tree_place origin;
    rpc_bytes yaml;
    yaml_parser_t parser;
    yaml_event_t event;
    rpc_map anchors;
    size_t expanded_bytes;
} reader;

static tree_place place_of(const reader *self, yaml_mark_t mark)
{
    if (!self->origin.line)
        return self->origin;
    return (tree_place){self->origin.origin, mark.line + 1, mark.column + 1};
}

static void close_reader(reader *self)
{
    yaml_event_delete(&self->event);
    yaml_parser_delete(&self->parser);
}

static _Noreturn void refuse_at(reader *self, tree_place place, const char *cause)
{
    close_reader(self);
    load_refuse_at(self->loader, place, "%s", cause);
}

static _Noreturn void refuse(reader *self, const char *cause)
{
    refuse_at(self, place_of(self, self->event.start_mark), cause);
}

/* For bytes that are not text, libyaml gives only an offset. */
static yaml_mark_t mark_of_offset(const reader *self, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < RPC_MIN(offset, self->yaml.size); i++) {
        bool line_ends = self->yaml.bytes[i] == '\n';
        mark.line += line_ends;
        mark.column = line_ends ? 0 : mark.column + 1;
    }
    return mark;
}

static _Noreturn void refuse_syntax(reader *self)
{
    const yaml_parser_t *parser = &self->parser;
    rpc_heap *heap = self->loader->heap;
    if (parser->error == YAML_READER_ERROR)
        refuse_at(self, place_of(self, mark_of_offset(self, parser->problem_offset)),
                  rpc_format(heap, "this is not UTF-8 text: %s", parser->problem));
    const char *cause = rpc_format(heap, "bad YAML: %s", parser->problem);
    if (parser->buffer.pointer && *parser->buffer.pointer == '\t')
        cause = "bad YAML: a tab where only spaces are allowed";
    else if (parser->context && self->origin.line)
        cause = rpc_format(heap, "%s, %s from line %zu", cause, parser->context,
                           parser->context_mark.line + 1);
    const uint8_t *space =
        memmem(self->yaml.bytes, self->yaml.size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE));
    if (space)
        cause =
            rpc_format(heap, "%s; line %zu has a no-break space, which is not a space to YAML",
                       cause, mark_of_offset(self, (size_t)(space - self->yaml.bytes)).line + 1);
    refuse_at(self, place_of(self, parser->problem_mark), cause);
}

static yaml_event_type_t advance(reader *self)
{
    yaml_event_delete(&self->event);
    if (!yaml_parser_parse(&self->parser, &self->event))
        refuse_syntax(self);
    return self->event.type;
}

static void count_bytes(reader *self, size_t bytes)
{
    self->expanded_bytes += bytes;
    if (self->expanded_bytes > TREE_MAX_BYTES)
        refuse(self, rpc_format(self->loader->heap,
                                "with its aliases written out, the scenario is over %d MiB",
                                TREE_MAX_MIB));
}

static anchored *find_anchor(const reader *self, const yaml_char_t *name)
{
    return rpc_map_find(&self->anchors, name, strlen((const char *)name));
}

static anchored *open_anchor(reader *self, const yaml_char_t *name)
{
    anchored *earlier = find_anchor(self, name);
    if (earlier)
        rpc_map_remove(&self->anchors, earlier);
    rpc_heap *heap = self->loader->heap;
    anchored *opened = RPC_NEW(heap, anchored);
    const char *key = rpc_copy_text(heap, (const char *)name);
    rpc_map_add(&self->anchors, heap, opened, key, strlen(key));
    return opened;
}

static const tree *read_alias(reader *self)
{
    const yaml_char_t *name = self->event.data.alias.anchor;
    const anchored *found = find_anchor(self, name);
    if (!found || !found->value)
        refuse(self, rpc_format(self->loader->heap, "no anchor `&%s` ends before this alias",
                                (const char *)name));
    count_bytes(self, found->bytes);
    return found->value;
}

static void read_scalar(reader *self, tree *scalar)
{
    const char *text = (const char *)self->event.data.scalar.value;
    size_t length = self->event.data.scalar.length;
    if (strlen(text) != length)
        refuse(self, "a value cannot hold a NUL character");
    count_bytes(self, length);
    scalar->text = rpc_copy_text(self->loader->heap, text);
    bool is_null = self->event.data.scalar.plain_implicit && load_spells_null(text);
    scalar->kind = is_null ? TREE_NULL : TREE_TEXT;
}

static void append(reader *self, rpc_buffer *entries, tree_entry entry)
{
    rpc_buffer_append(entries, self->loader->heap, &entry, sizeof entry);
}

static void take_entries(tree *parent, const rpc_buffer *entries)
{
    parent->entries = (const void *)entries->bytes;
    parent->count = entries->size / sizeof(tree_entry);
}

static const tree *read_value(reader *self, int depth);

static void read_list(reader *self, tree *list, int depth)
{
    list->kind = TREE_LIST;
    list->flow = self->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    rpc_buffer entries = {0};
    while (advance(self) != YAML_SEQUENCE_END_EVENT)
        append(self, &entries, (tree_entry){NULL, read_value(self, depth + 1)});
    take_entries(list, &entries);
}

/* Keys that the map has already, its own or from an earlier merge, win. */
static void merge(reader *self, const tree *merged, rpc_map *keys, rpc_buffer *entries)
{
    bool several = merged->kind == TREE_LIST;
    for (size_t i = 0; i < (several ? merged->count : 1); i++) {
        const tree *map = several ? merged->entries[i].value : merged;
        if (map->kind != TREE_MAP)
            refuse_at(self, map->place, "`<<` takes a map or a list of maps");
        for (size_t j = 0; j < map->count; j++)
            if (!names_claim(self->loader->heap, keys, map->entries[j].key->text, map))
                append(self, entries, map->entries[j]);
    }
}

static void read_map(reader *self, tree *map, int depth)
{
    map->kind = TREE_MAP;
    map->flow = self->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    rpc_heap *heap = self->loader->heap;
    rpc_buffer entries = {0};
    rpc_map keys = {0};
    const tree *merged = NULL;
    while (advance(self) != YAML_MAPPING_END_EVENT) {
        const tree *key = read_value(self, depth + 1);
        if (key->kind != TREE_TEXT)
            refuse_at(self, key->place, "a key must be a name");
        if (names_claim(heap, &keys, key->text, key))
            refuse_at(self, key->place, rpc_format(heap, "`%.80s` is given twice", key->text));
        advance(self);
        const tree *value = read_value(self, depth + 1);
        if (strcmp(key->text, "<<") == 0)
            merged = value;
        else
            append(self, &entries, (tree_entry){key, value});
    }
    if (merged)
        merge(self, merged, &keys, &entries);
    rpc_map_clear(&keys, rpc_free);
    take_entries(map, &entries);
}

/* Reads the value that the current event starts. */
static const tree *read_value(reader *self, int depth)
{
    yaml_event_type_t type = self->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(self);
    if (depth > TREE_MAX_DEPTH)
        refuse(self, rpc_format(self->loader->heap, "values are nested more than %d deep",
                                TREE_MAX_DEPTH));

    /* The three kinds of event share these first members. An unquoted `!= 0` reads as a tag. */
    const yaml_char_t *anchor_name = self->event.data.scalar.anchor;
    const char *tag = (const char *)self->event.data.scalar.tag;
    if (tag && strcmp(tag, YAML_STR_TAG) != 0)
        refuse(self, "YAML tags are not supported; put a value that starts with `!` in quotes");
    anchored *anchor = anchor_name ? open_anchor(self, anchor_name) : NULL;

    size_t bytes_before = self->expanded_bytes;
    count_bytes(self, PUNCTUATION_BYTES);
    tree *value = tree_create(self->loader, TREE_NULL, place_of(self, self->event.start_mark));
    if (type == YAML_SCALAR_EVENT)
        read_scalar(self, value);
    else if (type == YAML_SEQUENCE_START_EVENT)
        read_list(self, value, depth);
    else
        read_map(self, value, depth);
    if (anchor) {
        anchor->value = value;
        anchor->bytes = self->expanded_bytes - bytes_before;
    }
    return value;
}

const tree *tree_read(loader *self, tree_place origin, rpc_bytes yaml)
{
    if (yaml.size > TREE_MAX_BYTES)
        load_refuse_at(self, origin, "the scenario is over %d MiB", TREE_MAX_MIB);
    reader input = {.loader = self, .origin = origin, .yaml = yaml};
    if (!yaml_parser_initialize(&input.parser))
        abort();
    yaml_parser_set_input_string(&input.parser, yaml.bytes, yaml.size);

    const tree *root = tree_create(self, TREE_NULL, origin);
    advance(&input);
    while (advance(&input) == YAML_DOCUMENT_START_EVENT) {
        advance(&input);
        const tree *document = read_value(&input, 1);
        if (root->kind == TREE_NULL)
            root = document;
        else if (document->kind != TREE_NULL)
            refuse_at(&input, document->place,
                      "a file holds one scenario, but another starts here");
        advance(&input);
    }
    close_reader(&input);
    return root;
}

const tree *tree_read_text(loader *self, tree_place origin, const char *yaml)
{
    return tree_read(self, origin, (rpc_bytes){(const uint8_t *)yaml, strlen(yaml)});
}
