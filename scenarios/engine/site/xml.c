/* libxml2 is given bytes only, and never the options that load a DTD, an entity or an include.
 * Hadoop's parser looks at local names alone and not at nesting, so this one does the same. */
#include "scenarios/engine/site/xml.h"

#include <errno.h>
#include <libxml/parser.h>
#include <libxml/uri.h>
#include <string.h>
#include <sys/stat.h>

#include "nodes/conf.h"

#define MOST_BYTES ((size_t)SITE_MOST_MIB << 20)

/* What a file shares with those that it includes. */
typedef struct reading {
    rpc_heap *heap;
    const char *folder;
    rpc_buffer *definitions;
    rpc_problem *problem;
    size_t file_bytes;
    size_t expanded_bytes;
    size_t include_count;
} reading;

typedef struct parser {
    reading *all;
    const char *path;
    unsigned depth;
    long line;
    rpc_buffer token; /* the text since the last element that takes text began */
    site_definition open;
    const char *missing_include;
    bool is_in_fallback;
    const char *syntax_error; /* the first, with its place */
} parser;

static bool read_file(reading *all, const char *path, const char *place, unsigned depth);

static const char *place_of(const parser *self)
{
    return rpc_format(self->all->heap, "%s:%ld", self->path, self->line);
}

#define refuse(self, format, ...)                                                                  \
    rpc_fail((self)->all->problem, RPC_EXIT_INPUT, "%s: " format, place_of(self), __VA_ARGS__)

static bool is_named(const xmlChar *name, const char *wanted)
{
    return xmlStrEqual(name, BAD_CAST wanted);
}

static char *copy_token(const parser *self)
{
    return rpc_format(self->all->heap, "%.*s", (int)self->token.size,
                      self->token.size ? (const char *)self->token.bytes : "");
}

static bool walk(parser *self, const xmlNode *first);

/* `*value` stays as it is if the element has no such attribute. */
static bool read_attribute(parser *self, const xmlNode *element, const char *name,
                           const char **value)
{
    for (const xmlAttr *each = element->properties; each; each = each->next) {
        if (!is_named(each->name, name))
            continue;
        self->token.size = 0;
        if (!walk(self, each->children))
            return false;
        *value = copy_token(self);
    }
    return true;
}

static bool start_property(parser *self, const xmlNode *element)
{
    const char *final = "";
    self->open = (site_definition){.place = place_of(self)};
    bool is_read = read_attribute(self, element, "name", &self->open.name) &&
                   read_attribute(self, element, "value", &self->open.value) &&
                   read_attribute(self, element, "final", &final);
    self->open.is_final = strcmp(final, "true") == 0;
    return is_read;
}

/* NULL if it is not on this machine. Hadoop looks for a relative name in the configuration folder,
 * even when the file that includes it is in another. */
static const char *include_path(rpc_heap *heap, const char *folder, const char *href)
{
    if (!strstr(href, ":/") && strncasecmp(href, "file:", strlen("file:")) != 0)
        return *href == '/' ? href : rpc_format(heap, "%s/%s", folder, href);
    xmlChar *escaped = xmlURIEscapeStr(BAD_CAST href, BAD_CAST ":/%");
    xmlURI *uri = xmlParseURI((const char *)escaped);
    bool is_local = uri && uri->scheme && strcasecmp(uri->scheme, "file") == 0 && uri->path &&
                    (!uri->server || strcasecmp(uri->server, "localhost") == 0);
    const char *path = is_local ? rpc_copy_text(heap, uri->path) : NULL;
    xmlFreeURI(uri);
    xmlFree(escaped);
    return path;
}

static bool start_include(parser *self, const xmlNode *element)
{
    const char *href = NULL;
    if (!read_attribute(self, element, "href", &href))
        return false;
    if (!href)
        return true;
    const char *path = include_path(self->all->heap, self->all->folder, href);
    if (!path)
        return refuse(self, "%s",
                      "only local files are included; save a copy and give its path in `href`");
    if (++self->all->include_count > SITE_MOST_INCLUDES)
        return refuse(self, "a site file has at most %d includes in all", SITE_MOST_INCLUDES);
    if (self->depth == SITE_MOST_INCLUDE_DEPTH)
        return refuse(self, "includes nest at most %d deep; does %s include itself?",
                      SITE_MOST_INCLUDE_DEPTH, path);
    struct stat status;
    if (stat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR))
        return read_file(self->all, path,
                         rpc_format(self->all->heap, "%s: %s", place_of(self), path),
                         self->depth + 1);
    self->missing_include = path;
    return true;
}

static bool start_element(parser *self, const xmlNode *element)
{
    static const char *const take_text[] = {"name", "value", "final", "source", "tag"};
    for (size_t i = 0; i < RPC_COUNT(take_text); i++)
        if (is_named(element->name, take_text[i]))
            self->token.size = 0;
    if (is_named(element->name, "fallback"))
        self->is_in_fallback = true;
    if (is_named(element->name, "property"))
        return start_property(self, element);
    return !is_named(element->name, "include") || start_include(self, element);
}

static bool end_element(parser *self, const xmlNode *element)
{
    site_definition *open = &self->open;
    if (is_named(element->name, "name") && self->token.size) {
        open->name = conf_trim(copy_token(self));
    } else if (is_named(element->name, "value") && self->token.size) {
        open->value = copy_token(self);
    } else if (is_named(element->name, "final")) {
        open->is_final = strcmp(copy_token(self), "true") == 0;
    } else if (is_named(element->name, "property")) {
        if (open->name && (self->missing_include || !self->is_in_fallback))
            rpc_buffer_append(self->all->definitions, self->all->heap, open, sizeof *open);
    } else if (is_named(element->name, "include")) {
        if (self->missing_include && !self->is_in_fallback)
            return refuse(self, "the included file %s does not exist, and there is no xi:fallback",
                          self->missing_include);
        self->missing_include = NULL;
        self->is_in_fallback = false;
    }
    return true;
}

static bool expand_entity(parser *self, const xmlNode *reference)
{
    const xmlEntity *entity = xmlGetDocEntity(reference->doc, reference->name);
    if (!entity || entity->etype != XML_INTERNAL_GENERAL_ENTITY)
        return refuse(self, "&%s; is an external entity, which is never read; use xi:include",
                      (const char *)reference->name);
    return walk(self, entity->children);
}

static bool walk(parser *self, const xmlNode *first)
{
    for (const xmlNode *each = first; each; each = each->next) {
        bool is_text = each->type == XML_TEXT_NODE || each->type == XML_CDATA_SECTION_NODE;
        size_t size = is_text ? (size_t)xmlStrlen(each->content) : 0;
        self->all->expanded_bytes += size + 1;
        if (self->all->expanded_bytes > MOST_BYTES)
            return refuse(self, "with its entities written out, the file is over %d MiB",
                          SITE_MOST_MIB);
        if (size)
            rpc_buffer_append(&self->token, self->all->heap, each->content, size);
        if (each->type == XML_ENTITY_REF_NODE && !expand_entity(self, each))
            return false;
        if (each->type != XML_ELEMENT_NODE)
            continue;
        self->line = RPC_MAX(self->line, xmlGetLineNo(each));
        if (!start_element(self, each) || !walk(self, each->children) || !end_element(self, each))
            return false;
    }
    return true;
}

static void keep_first_error(void *context, const xmlError *error)
{
    parser *self = context;
    if (self->syntax_error || error->level < XML_ERR_ERROR || error->code == XML_WAR_NS_URI)
        return;
    const char *cause = error->message ? error->message : "";
    self->syntax_error = rpc_format(self->all->heap, "%s:%d: not well-formed XML: %.*s", self->path,
                                    RPC_MAX(error->line, 1), (int)strcspn(cause, "\n"), cause);
}

static bool parse(parser *self, const char *bytes, size_t size)
{
    /* The handler's parameter became const in libxml2 2.12. */
    xmlSetStructuredErrorFunc(self, (xmlStructuredErrorFunc)keep_first_error);
    xmlDoc *document =
        xmlReadMemory(bytes, (int)size, NULL, NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    bool is_read;
    if (self->syntax_error)
        is_read = rpc_fail(self->all->problem, RPC_EXIT_INPUT, "%s", self->syntax_error);
    else if (!document)
        is_read = refuse(self, "%s", "the file is empty; it needs at least <configuration/>");
    else
        is_read = walk(self, xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    rpc_buffer_free(&self->token);
    return is_read;
}

static bool read_file(reading *all, const char *path, const char *place, unsigned depth)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return rpc_fail(all->problem, RPC_EXIT_INPUT, "%s: not a regular file", place);
    size_t size = (size_t)status.st_size;
    all->file_bytes += size;
    if (all->file_bytes > MOST_BYTES)
        return rpc_fail(all->problem, RPC_EXIT_INPUT,
                        "%s: a site file with its includes is at most %d MiB", place,
                        SITE_MOST_MIB);
    char *bytes = rpc_alloc(all->heap, size + 1);
    FILE *file = fopen(path, "rb");
    bool is_read = (file && fread(bytes, 1, size, file) == size) ||
                   rpc_fail(all->problem, RPC_EXIT_INPUT, "%s: cannot read the file: %s", place,
                            strerror(errno));
    if (file)
        fclose(file);
    is_read = is_read &&
              parse(&(parser){.all = all, .path = path, .depth = depth, .line = 1}, bytes, size);
    rpc_free(bytes);
    return is_read;
}

bool site_xml_read(rpc_heap *heap, const char *folder, const char *name, rpc_buffer *definitions,
                   rpc_problem *problem)
{
    reading all = {.heap = heap, .folder = folder, .definitions = definitions, .problem = problem};
    const char *path = rpc_format(heap, "%s/%s", folder, name);
    return read_file(&all, path, path, 0);
}
