#include "cli/sweep/vary.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static char *trimmed(rpc_heap *heap, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return rpc_format(heap, "%.*s", (int)(end - start), start);
}

/* A value is YAML, so a comma within its brackets, braces or quotes is its own. As in YAML, a quote
 * in the middle of a word is only a letter. */
static const char *value_end(const char *text)
{
    int depth = 0;
    char quote = 0, previous = ',';
    for (; *text && (*text != ',' || depth > 0 || quote); text++) {
        if (quote == '"' && *text == '\\' && text[1])
            text++;
        else if (quote && *text == quote)
            quote = 0;
        else if (!quote && strchr("\"'", *text) && strchr(",[{:'", previous))
            quote = *text;
        else if (!quote)
            depth += (strchr("[{", *text) != NULL) - (strchr("]}", *text) != NULL);
        if (!isspace((unsigned char)*text))
            previous = *text;
    }
    return text;
}

static bool starts_with_word(const char *text, const char *word, const char *endings)
{
    size_t length = strlen(word);
    if (strncasecmp(text, word, length) != 0)
        return false;
    text += length;
    return strchr(endings, text[strspn(text, " ")]) != NULL;
}

/* `conf.KEY` and `KEY` are one key. */
static const char *without_section(const char *key)
{
    key += strspn(key, " ");
    return strncasecmp(key, "conf.", strlen("conf.")) == 0 ? key + strlen("conf.") : key;
}

const char *vary_find_key(const vary *self, const char *assignment)
{
    for (size_t i = 0; i < self->key_count; i++)
        if (starts_with_word(without_section(assignment), without_section(self->axes[i].key), "="))
            return self->axes[i].key;
    return NULL;
}

static const char *read_values(vary_axis *axis, const char *text, size_t most, rpc_heap *heap)
{
    axis->values = rpc_alloc(heap, most * sizeof *axis->values);
    for (const char *end;; text = end + 1) {
        const char *value = trimmed(heap, text, end = value_end(text));
        if (!*value)
            return "a value is empty; write `null` to remove the key, or \"\" for empty text";
        for (size_t i = 0; i < axis->value_count; i++)
            if (strcmp(value, axis->values[i]) == 0)
                return rpc_format(heap, "`%.80s` is given twice", value);
        if (axis->value_count == most)
            return rpc_format(heap, "the values of all keys may make at most %d settings",
                              VARY_MAX_SETTINGS);
        axis->values[axis->value_count++] = value;
        if (!*end)
            return axis->value_count > 1 ? NULL
                                         : "give two values or more, with commas between them; "
                                           "for one value, use --set";
    }
}

const char *vary_add(vary *self, const char *argument, rpc_heap *heap)
{
    const char *equals = strchr(argument, '=');
    vary_axis axis = {.key = trimmed(heap, argument, equals ? equals : argument)};
    if (!equals || !*axis.key)
        return "write KEY=V1,V2, such as ipc.client.rpc-timeout.ms=120000,10000";
    if (starts_with_word(axis.key, "seed", "."))
        return "every setting runs on the same seeds; choose them with --seeds";
    if (starts_with_word(axis.key, "name", ".") || starts_with_word(axis.key, "variants", "."))
        return "settings are compared within a scenario, so `name` and `variants` cannot vary";
    if (vary_find_key(self, argument))
        return "this key is varied already; give all its values in one --vary";
    const char *wrong =
        read_values(&axis, equals + 1, VARY_MAX_SETTINGS / vary_setting_count(self), heap);
    if (!wrong)
        self->axes[self->key_count++] = axis;
    return wrong;
}

size_t vary_setting_count(const vary *self)
{
    size_t count = 1;
    for (size_t i = 0; i < self->key_count; i++)
        count *= self->axes[i].value_count;
    return count;
}

store_varied vary_value(const vary *self, size_t setting, size_t key_index)
{
    for (size_t i = key_index + 1; i < self->key_count; i++)
        setting /= self->axes[i].value_count;
    const vary_axis *axis = &self->axes[key_index];
    return (store_varied){axis->key, axis->values[setting % axis->value_count]};
}

char *vary_assignment(const vary *self, size_t setting, size_t key_index, rpc_heap *heap)
{
    store_varied chosen = vary_value(self, setting, key_index);
    return rpc_format(heap, "%s=%s", chosen.key, chosen.value);
}
