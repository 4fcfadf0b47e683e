#include "scenarios/engine/load/loader.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *place_text(loader *self, tree_place place)
{
    if (!place.line)
        return place.origin;
    return rpc_format(self->heap, "%s:%zu:%zu", place.origin, place.line, place.column);
}

const char *load_place(loader *self, const tree *at)
{
    return place_text(self, at->place);
}

void load_refuse_at(loader *self, tree_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *cause = rpc_vformat(self->heap, format, arguments);
    va_end(arguments);
    if (self->variant)
        cause = rpc_format(self->heap, "%s (in variant `%s`)", cause, self->variant);
    rpc_fail(self->problem, RPC_EXIT_INPUT, "%s: %s", place_text(self, place), cause);
    longjmp(*self->refused, 1);
}

void load_refuse_name(loader *self, const tree *at, const char *what, const char *name,
                      name_list valid)
{
    load_refuse(self, at, "unknown %s `%.80s`; %s", what, name,
                names_advice(self->heap, valid, name));
}

size_t load_choose(loader *self, const tree *at, const char *what, const char *name,
                   name_list valid)
{
    size_t index = names_find(valid, name);
    if (index == valid.count)
        load_refuse_name(self, at, what, name, valid);
    return index;
}

bool load_spells_null(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

/* Text pasted from a web page often has no-break spaces. */
static size_t space_length(const char *text)
{
    if (strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
        return strlen(NO_BREAK_SPACE);
    return isspace((unsigned char)*text) != 0;
}

const char *load_skip_spaces(const char *text)
{
    while (space_length(text))
        text += space_length(text);
    return text;
}

char *load_trim(loader *self, const char *text, size_t length)
{
    const char *start = load_skip_spaces(text);
    const char *end = start;
    for (const char *next = start; next < text + length; next = load_skip_spaces(end))
        end = next + 1;
    return rpc_format(self->heap, "%.*s", (int)(end - start), start);
}

const tree *load_map(loader *self, const tree *value, const char *what)
{
    if (value->kind == TREE_LIST)
        load_refuse(self, value, "%s is written as `key: value` pairs, not as a list", what);
    if (value->kind == TREE_TEXT)
        load_refuse(self, value, "%s is written as `key: value` pairs, not as `%.40s`", what,
                    value->text);
    return value;
}

const char *load_exact_text(loader *self, const tree_entry *entry)
{
    const tree *value = entry->value;
    if (value->kind == TREE_LIST || value->kind == TREE_MAP)
        load_refuse(self, value, "`%s` takes a single value here, not a %s", entry->key->text,
                    value->kind == TREE_LIST ? "list" : "map");
    if (value->kind != TREE_TEXT || !*load_skip_spaces(value->text))
        load_refuse(self, value, "`%s` has no value", entry->key->text);
    return value->text;
}

const char *load_text(loader *self, const tree_entry *entry)
{
    const char *exact = load_exact_text(self, entry);
    const char *text = load_trim(self, exact, strlen(exact));
    for (const char *next = text; *next; next++)
        if (iscntrl((unsigned char)*next) && *next != '\t')
            load_refuse(self, entry->value, "`%s` takes one line of text", entry->key->text);
    return text;
}

size_t load_choice(loader *self, const tree_entry *entry, const char *what, name_list valid)
{
    return load_choose(self, entry->value, what, load_text(self, entry), valid);
}

bool load_bool(loader *self, const tree_entry *entry)
{
    static const char *const yes[] = {"true", "yes", "on"};
    static const char *const no[] = {"false", "no", "off"};
    const char *text = load_text(self, entry);
    if (!names_have(NAME_LIST(yes), text) && !names_have(NAME_LIST(no), text))
        load_refuse(self, entry->value, "`%s` takes true or false, not `%.40s`", entry->key->text,
                    text);
    return names_have(NAME_LIST(yes), text);
}

size_t load_item_count(const tree_entry *entry)
{
    if (!entry || entry->value->kind == TREE_NULL || entry->value->kind == TREE_REMOVED)
        return 0;
    return entry->value->kind == TREE_LIST ? entry->value->count : 1;
}

size_t load_some_items(loader *self, const tree_entry *entry)
{
    size_t count = load_item_count(entry);
    if (!count)
        load_refuse(self, entry->value, "`%s` has no value", entry->key->text);
    return count;
}

tree_entry load_item(const tree_entry *entry, size_t index)
{
    if (entry->value->kind != TREE_LIST)
        return *entry;
    return (tree_entry){entry->key, entry->value->entries[index].value};
}

enum {
    READ_BYTES = 16384
};

rpc_bytes load_read_file(loader *self, tree_place place, const char *path, size_t most_bytes)
{
    FILE *file = fopen(path, "rb");
    int error = file ? 0 : errno;
    rpc_buffer content = {0};
    while (file && !error && !feof(file) && content.size <= most_bytes) {
        uint8_t *space = rpc_buffer_extend(&content, self->heap, READ_BYTES);
        content.size -= READ_BYTES - fread(space, 1, READ_BYTES, file);
        error = ferror(file) ? errno : 0;
    }
    if (file)
        fclose(file);
    if (error)
        load_refuse_at(self, place, "cannot read the file: %s", strerror(error));
    return (rpc_bytes){content.bytes, content.size};
}

const char *load_beside(loader *self, const char *scenario_path, const char *path)
{
    const char *slash = strrchr(scenario_path, '/');
    return *path != '/' && slash ? rpc_format(self->heap, "%.*s/%s", (int)(slash - scenario_path),
                                              scenario_path, path)
                                 : path;
}
