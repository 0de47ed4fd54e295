#include "site/import/osm_file.h"

#include <errno.h>
#include <expat.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 20, MAX_DEPTH = 16 };

typedef struct {
    OsmFile *file;
    XML_Parser parser;
    int depth;
    OsmElement *open; /* that tags and members belong to; or NULL */
    bool failed;
    Error *error;
} Reader;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static bool read_degrees(const char **attributes, const char *name, double most, double *degrees,
                         Error *error)
{
    const char *text = attribute(attributes, name);
    char *end = NULL;
    *degrees = g_ascii_strtod(text, &end);
    return (end > text && !*end && fabs(*degrees) <= most) ||
           error_set(error, "%s is \"%s\", but must be in degrees", name, text);
}

static bool read_id(const char **attributes, const char *name, int64_t *id, Error *error)
{
    const char *text = attribute(attributes, name);
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, id, NULL) ||
           error_set(error, "%s is \"%s\", but must be a whole number", name, text);
}

static bool read_element(Reader *reader, OsmKind kind, const char **attributes)
{
    /* An editor keeps what its user has deleted. */
    if (strcmp(attribute(attributes, "action"), "delete") == 0 ||
        strcmp(attribute(attributes, "visible"), "false") == 0)
        return true;
    OsmFile *file = reader->file;
    ARRAY_PUSH(&file->elements[kind], (OsmElement){.first_tag = (uint32_t)file->tags.count,
                                                   .first_member = (uint32_t)file->members.count});
    OsmElement *element = reader->open = &ARRAY_LAST(&file->elements[kind]);
    return read_id(attributes, "id", &element->id, reader->error) &&
           (kind != OSM_NODE ||
            (read_degrees(attributes, "lat", 90, &element->lat, reader->error) &&
             read_degrees(attributes, "lon", 180, &element->lon, reader->error)));
}

static bool read_part(Reader *reader, const char *name, const char **attributes)
{
    OsmFile *file = reader->file;
    if (strcmp(name, "tag") == 0) {
        reader->open->tag_count++;
        ARRAY_PUSH(&file->tags,
                   (OsmTag){g_string_chunk_insert_const(file->text, attribute(attributes, "k")),
                            g_string_chunk_insert_const(file->text, attribute(attributes, "v"))});
    } else if (strcmp(name, "nd") == 0 || strcmp(attribute(attributes, "type"), "way") == 0) {
        reader->open->member_count++;
        ARRAY_PUSH(&file->members, 0);
        return read_id(attributes, "ref", &ARRAY_LAST(&file->members), reader->error);
    }
    return true;
}

static bool read_start(Reader *reader, const char *name, const char **attributes)
{
    static const char *const kinds[OSM_KINDS] = {"node", "way", "relation"};
    OsmFile *file = reader->file;
    Error *error = reader->error;
    if (++reader->depth > MAX_DEPTH)
        return error_set(error, "nested deeper than the limit of %d", MAX_DEPTH);
    if (reader->depth == 1)
        return strcmp(name, "osm") == 0 ||
               error_set(error, "begins with <%s>, where OpenStreetMap XML has <osm>", name);
    if (reader->depth > 2)
        return reader->depth > 3 || !reader->open || read_part(reader, name, attributes);

    reader->open = NULL;
    for (OsmKind kind = 0; kind < OSM_KINDS; kind++)
        if (strcmp(name, kinds[kind]) == 0)
            return read_element(reader, kind, attributes);
    return strcmp(name, "bounds") != 0 ||
           (read_degrees(attributes, "minlat", 90, &file->south, error) &&
            read_degrees(attributes, "minlon", 180, &file->west, error) &&
            read_degrees(attributes, "maxlat", 90, &file->north, error) &&
            read_degrees(attributes, "maxlon", 180, &file->east, error));
}

static void on_start(void *context, const char *name, const char **attributes)
{
    Reader *reader = context;
    if (!reader->failed && !read_start(reader, name, attributes)) {
        reader->failed = true;
        XML_StopParser(reader->parser, false);
    }
}

static void on_end(void *context, const char *name)
{
    (void)name;
    ((Reader *)context)->depth--;
}

static bool fail_to_parse(const Reader *reader, Error *error)
{
    bool begun = reader->depth > 0 || reader->file->elements[OSM_NODE].count;
    if (!reader->failed)
        error_set(error, "%s%s", XML_ErrorString(XML_GetErrorCode(reader->parser)),
                  begun ? ""
                        : ", so not OpenStreetMap XML; `osmium cat FILE -o map.osm` converts a PBF "
                          "or compressed file");
    return error_prefix(error, "line %lu", XML_GetCurrentLineNumber(reader->parser));
}

static bool parse(Reader *reader, FILE *input, Error *error)
{
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (size_t total = 0; !feof(input);) {
        size_t size = fread(chunk, 1, CHUNK_BYTES, input);
        total += size;
        if (ferror(input))
            return error_set(error, "%s", g_strerror(errno));
        if (total > OSM_MAX_BYTES)
            return error_set(error, "larger than the limit of %zu GiB", OSM_MAX_BYTES >> 30);
        if (XML_Parse(reader->parser, chunk, (int)size, feof(input)) != XML_STATUS_OK)
            return fail_to_parse(reader, error);
    }
    return reader->file->elements[OSM_NODE].count || error_set(error, "holds no nodes");
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const OsmElement *)a)->id, ((const OsmElement *)b)->id);
}

static void bound_nodes(OsmFile *file)
{
    ARRAY_EACH (node, &file->elements[OSM_NODE]) {
        file->south = fmin(file->south, node->lat);
        file->north = fmax(file->north, node->lat);
        file->west = fmin(file->west, node->lon);
        file->east = fmax(file->east, node->lon);
    }
}

bool osm_file_read(OsmFile *file, const char *path, Error *error)
{
    FILE *input = fopen(path, "rbe");
    if (!input)
        return error_set(error, "%s: %s", path, g_strerror(errno));
    file->text = g_string_chunk_new(CHUNK_BYTES);
    file->south = file->west = file->north = file->east = NAN;
    Reader reader = {.file = file, .parser = XML_ParserCreate(NULL), .error = error};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    bool whole = parse(&reader, input, error);
    XML_ParserFree(reader.parser);
    fclose(input);
    if (!whole)
        return error_prefix(error, "%s", path);

    for (OsmKind kind = 0; kind < OSM_KINDS; kind++)
        ARRAY_SORT(&file->elements[kind], compare_ids);
    if (isnan(file->south))
        bound_nodes(file);
    return true;
}

void osm_file_clear(OsmFile *file)
{
    for (OsmKind kind = 0; kind < OSM_KINDS; kind++)
        ARRAY_CLEAR(&file->elements[kind]);
    ARRAY_CLEAR(&file->tags);
    ARRAY_CLEAR(&file->members);
    g_clear_pointer(&file->text, g_string_chunk_free);
}

const OsmElement *osm_member(const OsmFile *file, const OsmElement *element, size_t index,
                             OsmKind kind)
{
    OsmElement wanted = {.id = file->members.items[element->first_member + index]};
    return file->elements[kind].count
               ? bsearch(&wanted, file->elements[kind].items, file->elements[kind].count,
                         sizeof wanted, compare_ids)
               : NULL;
}

const char *osm_tag(const OsmFile *file, const OsmElement *element, const char *key)
{
    for (size_t i = element->first_tag; i < element->first_tag + element->tag_count; i++)
        if (strcmp(file->tags.items[i].key, key) == 0)
            return file->tags.items[i].value;
    return NULL;
}

bool osm_tag_is(const OsmFile *file, const OsmElement *element, const char *key, const char *values)
{
    const char *value = osm_tag(file, element, key);
    if (!value || strcmp(values, "*") == 0)
        return value && strcmp(value, "no") != 0;
    for (const char *word = values; *word;) {
        size_t length = strcspn(word, " ");
        if (strncmp(word, value, length) == 0 && !value[length])
            return true;
        word += length + (word[length] == ' ');
    }
    return false;
}
