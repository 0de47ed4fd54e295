#include "site/import/venue.h"

#include <math.h>
#include <string.h>

#include "site/geojson.h"
#include "site/import/ids.h"
#include "site/import/joins.h"
#include "site/import/reach.h"
#include "site/import/zoning.h"

typedef struct {
    Drawing *drawing;
    Trails trails;
    cJSON *document;
    GHashTable *place_ids;
    const char **id_at;      /* by corner; NULL where there is no place */
    ARRAY(const char *) ids; /* by place */
    Shape points;            /* by place */
} Writer;

static void writer_clear(Writer *writer)
{
    trails_clear(&writer->trails);
    cJSON_Delete(writer->document);
    g_hash_table_unref(writer->place_ids);
    g_free(writer->id_at);
    ARRAY_CLEAR(&writer->ids);
    ARRAY_CLEAR(&writer->points);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static const char *text_of(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_member(object, key));
}

/* Copies the keys that `to` lacks. */
static void add_keys(cJSON *to, const cJSON *from)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, from)
        if (!cJSON_GetObjectItemCaseSensitive(to, item->string))
            cJSON_AddItemToObject(to, item->string, cJSON_Duplicate(item, true));
}

static void add_shape(const Writer *writer, cJSON *entry, const char *key, const Shape *shape)
{
    if (shape->count > 2)
        cJSON_AddItemToObject(entry, key,
                              geojson_positions(drawing_projection(writer->drawing), shape));
}

static cJSON *add_entry(const Writer *writer, const char *key)
{
    cJSON *list = cJSON_GetObjectItemCaseSensitive(writer->document, key);
    return json_append_object(list ? list : cJSON_AddArrayToObject(writer->document, key));
}

/* Starts an entry with its id and name. */
static const char *add_identity(cJSON *entry, const cJSON *keys, GHashTable *taken,
                                const char *kind)
{
    const char *id = text_of(keys, "id"), *name = text_of(keys, "name");
    id = id ? id : ids_make(taken, name, kind);
    cJSON_AddStringToObject(entry, "id", id);
    if (name)
        cJSON_AddStringToObject(entry, "name", name);
    return id;
}

static cJSON *add_place(Writer *writer, uint32_t corner, const cJSON *keys, const char *kind)
{
    const Drawing *drawing = writer->drawing;
    cJSON *entry = add_entry(writer, "places");
    writer->id_at[corner] = add_identity(entry, keys, writer->place_ids, kind);
    ARRAY_PUSH(&writer->ids, writer->id_at[corner]);
    ARRAY_PUSH(&writer->points, drawing_point(drawing, corner));

    g_autoptr(cJSON) position =
        geojson_position(drawing_projection(drawing), ARRAY_LAST(&writer->points));
    double x = position->child->valuedouble, y = position->child->next->valuedouble;
    cJSON_AddNumberToObject(entry, drawing->geographic ? "lat" : "x", drawing->geographic ? y : x);
    cJSON_AddNumberToObject(entry, drawing->geographic ? "lon" : "y", drawing->geographic ? x : y);
    return entry;
}

static void add_spots(Writer *writer, bool gates)
{
    ARRAY_EACH (spot, &writer->drawing->spots) {
        if (spot->corner == SITE_NONE || spot->gate != gates)
            continue;
        cJSON *entry = add_place(writer, spot->corner, spot->keys, spot->kind);
        if (spot->gate)
            cJSON_AddTrueToObject(entry, "gate");
        add_keys(entry, spot->keys);
        add_shape(writer, entry, "polygon", &spot->polygon);
    }
}

static void add_junction(Writer *writer, uint32_t corner)
{
    if (!writer->id_at[corner])
        cJSON_AddNumberToObject(add_place(writer, corner, NULL, "junction"), "attraction", 0);
}

static void add_places(Writer *writer)
{
    ARRAY_EACH (spot, &writer->drawing->spots)
        if (text_of(spot->keys, "id"))
            ids_take(writer->place_ids, text_of(spot->keys, "id"));
    add_spots(writer, true);
    add_spots(writer, false);
    ARRAY_EACH (trail, &writer->trails) {
        add_junction(writer, trail->from);
        add_junction(writer, trail->to);
    }
}

static void add_path(const Writer *writer, const Trail *trail)
{
    const Line *line = &writer->drawing->lines.items[trail->line];
    cJSON *entry = add_entry(writer, json_member(line->keys, "speed_kmh") ? "links" : "paths");
    cJSON_AddStringToObject(entry, "from", writer->id_at[trail->from]);
    cJSON_AddStringToObject(entry, "to", writer->id_at[trail->to]);
    if (trail->one_way)
        cJSON_AddTrueToObject(entry, "one_way");
    /* The parts of a line share the length that it states. */
    const cJSON *stated_m = json_member(line->keys, "length_m");
    if (stated_m && line->length_m > 0)
        json_add_rounded(entry, "length_m",
                         stated_m->valuedouble * trail->length_m / line->length_m);
    add_keys(entry, line->keys);
    add_shape(writer, entry, "shape", &trail->shape);
}

/* Gates stand on the outline, so the edge of a region counts as within it. */
static bool lies_in(const Drawing *drawing, const Region *region, Point point, bool edge)
{
    return edge ? shape_distance_m(&region->polygon, point) <= 2 * drawing_slack_m(drawing)
                : shape_contains(&region->polygon, point);
}

/* The place's regions: those that list it, or else those that it is in, or else one it touches. */
static void assign_place(const Writer *writer, size_t place, GHashTable *const *listed,
                         cJSON *const *members)
{
    const Drawing *drawing = writer->drawing;
    const char *id = writer->ids.items[place];
    bool assigned = false;
    for (int test = 0; test < 3 && !assigned; test++)
        for (size_t zone = 0; zone < drawing->regions.count && !(assigned && test == 2); zone++)
            if (test == 0 ? g_hash_table_contains(listed[zone], id)
                          : lies_in(drawing, &drawing->regions.items[zone],
                                    writer->points.items[place], test == 2))
                assigned = cJSON_AddItemToArray(members[zone], cJSON_CreateString(id));
}

static GHashTable *listed_places(const Region *region)
{
    GHashTable *listed = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *id = NULL;
    cJSON_ArrayForEach (id, json_member(region->keys, "places"))
        if (cJSON_IsString(id))
            g_hash_table_add(listed, id->valuestring);
    return listed;
}

static void add_zone(const Writer *writer, const Region *region, cJSON *members, GHashTable *taken)
{
    if (!members->child) {
        const char *name = text_of(region->keys, text_of(region->keys, "name") ? "name" : "id");
        drawing_note(writer->drawing, "left out the zone \"%s\", as no place lies in it",
                     name ? name : "");
        cJSON_Delete(members);
        return;
    }
    cJSON *entry = add_entry(writer, "zones");
    add_identity(entry, region->keys, taken, "zone");
    cJSON_AddItemToObject(entry, "places", members);
    add_keys(entry, region->keys);
    add_shape(writer, entry, "polygon", &region->polygon);
}

static void add_zones(const Writer *writer)
{
    const Region *regions = writer->drawing->regions.items;
    size_t count = writer->drawing->regions.count;
    g_autoptr(GHashTable) taken = ids_create("site");
    g_autofree GHashTable **listed = g_new(GHashTable *, count);
    g_autofree cJSON **members = g_new(cJSON *, count);
    for (size_t zone = 0; zone < count; zone++) {
        listed[zone] = listed_places(&regions[zone]);
        members[zone] = cJSON_CreateArray();
        if (text_of(regions[zone].keys, "id"))
            ids_take(taken, text_of(regions[zone].keys, "id"));
    }
    for (size_t place = 0; place < writer->ids.count; place++)
        assign_place(writer, place, listed, members);
    for (size_t zone = 0; zone < count; zone++) {
        add_zone(writer, &regions[zone], members[zone], taken);
        g_hash_table_unref(listed[zone]);
    }
}

static void add_counter(const Writer *writer, const char *gate, bool inwards)
{
    cJSON *entry = add_entry(writer, "sensors");
    g_autofree char *id = g_strconcat(gate, inwards ? "-in" : "-out", NULL);
    cJSON_AddStringToObject(entry, "id", id);
    cJSON_AddStringToObject(entry, "kind", "flow");
    cJSON_AddStringToObject(entry, "from", inwards ? "outside" : gate);
    cJSON_AddStringToObject(entry, "to", inwards ? gate : "outside");
    cJSON_AddNumberToObject(entry, "interval_s", MINUTE_S);
}

static void add_sensors(const Writer *writer, const Site *base)
{
    const cJSON *given = base ? json_member(base->document, "sensors") : NULL;
    if (given) {
        cJSON_AddItemToObject(writer->document, "sensors", cJSON_Duplicate(given, true));
        return;
    }
    ARRAY_EACH (spot, &writer->drawing->spots)
        if (spot->gate && spot->corner != SITE_NONE) {
            add_counter(writer, writer->id_at[spot->corner], true);
            add_counter(writer, writer->id_at[spot->corner], false);
        }
    drawing_note(writer->drawing, "proposed an in and an out counter at each gate; replace them "
                                  "with the sensors that you have");
}

/* The options come before the base site, and that before the map. */
static void add_heading(const Writer *writer, const char *path, const ImportOptions *options)
{
    cJSON *document = writer->document;
    g_autofree char *file = g_filename_display_basename(path);
    file[strcspn(file, ".")] = '\0';
    const char *name = text_of(writer->drawing->heading, "name");
    g_autoptr(GHashTable) taken = ids_create("");
    cJSON_AddStringToObject(document, "id",
                            options->id     ? options->id
                            : options->base ? options->base->id
                                            : ids_make(taken, name ? name : file, "venue"));
    if (options->timezone)
        cJSON_AddStringToObject(document, "timezone", options->timezone);
    add_keys(document, options->base ? options->base->document : NULL);
    for (const char *const *key = JSON_KEYS("places", "paths", "links", "zones", "sensors"); *key;
         key++)
        cJSON_DeleteItemFromObjectCaseSensitive(document, *key);
    add_keys(document, writer->drawing->heading);
    if (!json_member(document, "model"))
        cJSON_AddStringToObject(document, "model", "venue");
    if (!json_member(document, "timezone"))
        drawing_note(writer->drawing, "a map has no time zone, so hours follow UTC; give one with "
                                      "--timezone");
}

static bool check_limits(const Drawing *drawing, size_t places, Error *error)
{
    if (places > SITE_MAX_PLACES)
        return error_set(error, "has %zu places, more than the limit of %d; take a smaller area",
                         places, SITE_MAX_PLACES);
    return drawing->regions.count <= SITE_MAX_ZONES ||
           error_set(error, "has more than the limit of %d zones", SITE_MAX_ZONES);
}

static Site *make_site(Drawing *drawing, const char *path, const ImportOptions *options,
                       Error *error)
{
    if (!check_limits(drawing, drawing->spots.count, error) || !joins_connect_lines(drawing, error))
        return NULL;
    reach_keep_usable(drawing);
    joins_connect_spots(drawing);
    g_auto(Writer) writer = {.drawing = drawing,
                             .trails = trails_of(drawing),
                             .document = cJSON_CreateObject(),
                             .place_ids = ids_create("outside"),
                             .id_at = g_new0(const char *, drawing->corners.count)};
    if (writer.trails.count == 0) {
        error_set(error, "no path leads from a gate to anywhere");
        return NULL;
    }
    add_heading(&writer, path, options);
    add_places(&writer);
    if (!check_limits(drawing, writer.ids.count, error))
        return NULL;
    ARRAY_EACH (trail, &writer.trails)
        add_path(&writer, trail);
    if (drawing->regions.count == 0) {
        zoning_propose(drawing, &writer.trails);
        drawing_note(drawing,
                     "proposed zones; give each a \"capacity\", or none will show as busy");
    }
    add_zones(&writer);
    add_sensors(&writer, options->base);
    return site_from_json(g_steal_pointer(&writer.document), ".", error);
}

Site *venue_from_drawing(Drawing *drawing, const char *path, const ImportOptions *options,
                         Error *error)
{
    Site *site = make_site(drawing, path, options, error);
    if (!site)
        error_prefix(error, "%s", path);
    return site;
}
