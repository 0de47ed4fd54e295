/* What OpenStreetMap's tags mean for a venue: its ways on foot, its gates and its attractions. */
#include <math.h>
#include <string.h>

#include "site/import/ids.h"
#include "site/import/osm_area.h"
#include "site/import/venue.h"

#define ON_EDGE_M 1.0       /* a node this near the outline is on it */
#define GATEWAY_M 5.0       /* a tagged entrance this near it leads outside */
#define SAME_GATE_M 10.0    /* ways that cross it this close together share a gate */
#define SAME_FEATURE_M 40.0 /* a node and an outline of one name are one attraction */

/* First guesses, by the first row that fits. Visits or counts replace them, through a fit. */
static const struct {
    const char *key, *values, *kind;
    double attraction, dwell_s;
} attractions[] = {
    {"attraction", "animal", "animals", 2, 180},
    {"attraction", "*", "ride", 3, 600},
    {"tourism", "museum gallery aquarium", "museum", 4, 1800},
    {"tourism", "attraction", "attraction", 2, 300},
    {"tourism", "viewpoint artwork", "sight", 1, 120},
    {"tourism", "picnic_site", "picnic", 1, 1200},
    {"amenity", "restaurant food_court pub bar biergarten", "restaurant", 2, 2400},
    {"amenity", "cafe fast_food ice_cream", "cafe", 2, 900},
    {"amenity", "theatre cinema library place_of_worship arts_centre", "hall", 2, 1800},
    {"amenity", "toilets", "toilets", 1, 240},
    {"leisure", "playground", "playground", 2, 1200},
    {"historic", "castle ruins fort tower monument", "monument", 2, 600},
    {"shop", "*", "shop", 1, 480},
};

typedef enum { UNSEEN, OUTSIDE, INSIDE } Side;

typedef struct {
    Side side;
    uint32_t corner;  /* 1 more than its index, once it has one */
    uint32_t strokes; /* of walkable ways, that end here */
} NodeState;

typedef struct {
    const OsmFile *file;
    const OsmArea *area;
    Drawing *drawing;
    NodeState *nodes;
} Survey;

static NodeState *state_of(const Survey *survey, const OsmElement *node)
{
    return &survey->nodes[node - survey->file->elements[OSM_NODE].items];
}

static bool covers(const OsmArea *area, Point point)
{
    return osm_area_contains(area, point) || osm_area_edge_is_near(area, point, ON_EDGE_M);
}

static bool is_inside(const Survey *survey, const OsmElement *node)
{
    NodeState *state = state_of(survey, node);
    if (state->side == UNSEEN)
        state->side = covers(survey->area, osm_area_point(survey->area, node)) ? INSIDE : OUTSIDE;
    return state->side == INSIDE;
}

static uint32_t corner_of(const Survey *survey, const OsmElement *node)
{
    NodeState *state = state_of(survey, node);
    if (!state->corner)
        state->corner = drawing_add_corner(survey->drawing, osm_area_point(survey->area, node)) + 1;
    return state->corner - 1;
}

static bool bars_visitors(const OsmFile *file, const OsmElement *element)
{
    const char *key = osm_tag(file, element, "foot") ? "foot" : "access";
    return osm_tag_is(file, element, key, "no private emergency delivery use_sidepath") ||
           osm_tag_is(file, element, "entrance", "emergency service");
}

static bool is_walkable(const OsmFile *file, const OsmElement *way)
{
    return !bars_visitors(file, way) &&
           (osm_tag_is(file, way, "highway",
                       "footway path pedestrian steps corridor living_street track service "
                       "residential unclassified tertiary secondary primary") ||
            (osm_tag(file, way, "highway") &&
             osm_tag_is(file, way, "foot", "yes designated permissive")));
}

static bool is_entrance(const Survey *survey, const OsmElement *node)
{
    return (osm_tag_is(survey->file, node, "entrance", "*") ||
            osm_tag_is(survey->file, node, "barrier", "gate turnstile entrance kissing_gate")) &&
           osm_area_edge_is_near(survey->area, osm_area_point(survey->area, node), GATEWAY_M);
}

/* A gate that is there already takes the corner over. */
static Spot *gate_at(Drawing *drawing, uint32_t corner)
{
    corner = drawing_corner(drawing, corner);
    if (drawing->corners.items[corner].spot != SITE_NONE)
        return &drawing->spots.items[drawing->corners.items[corner].spot];
    for (size_t i = 0; i < MIN(drawing->spots.count, SITE_MAX_PLACES); i++) {
        Spot *gate = &drawing->spots.items[i];
        if (point_distance_m(drawing_point(drawing, gate->corner), drawing_point(drawing, corner)) <
            SAME_GATE_M) {
            drawing->corners.items[corner].same_as = gate->corner;
            return gate;
        }
    }
    return drawing_add_spot(drawing, corner, "gate");
}

static void add_gate(const Survey *survey, uint32_t corner, const OsmElement *node)
{
    Spot *gate = gate_at(survey->drawing, corner);
    gate->gate = true;
    if (!is_entrance(survey, node))
        return;
    survey->drawing->corners.items[gate->corner].at = osm_area_point(survey->area, node);
    if (osm_tag_is(survey->file, node, "entrance", "main"))
        gate->kind = "main-gate";
    if (osm_tag(survey->file, node, "name") && !json_member(gate->keys, "name"))
        cJSON_AddStringToObject(gate->keys, "name", osm_tag(survey->file, node, "name"));
}

static Point find_edge(const OsmArea *area, Point inside, Point outside)
{
    while (point_distance_m(inside, outside) > 0.01) {
        Point middle = point_between(inside, outside, 0.5);
        *(osm_area_contains(area, middle) ? &inside : &outside) = middle;
    }
    return inside;
}

/* A way that leaves the area has a gate there, unless it merely pokes through the outline. */
static void leave_area(const Survey *survey, const OsmElement *inner, const OsmElement *outer,
                       bool outwards)
{
    const OsmArea *area = survey->area;
    Point from = osm_area_point(area, inner), to = osm_area_point(area, outer);
    if (state_of(survey, outer)->strokes == 1 && !is_entrance(survey, outer) &&
        osm_area_edge_is_near(area, to, GATEWAY_M))
        return;
    uint32_t corner = corner_of(survey, inner);
    if (is_entrance(survey, inner) || osm_area_edge_is_near(area, from, ON_EDGE_M)) {
        add_gate(survey, corner, inner);
        return;
    }
    uint32_t edge = drawing_add_corner(survey->drawing, find_edge(area, from, to));
    drawing_add_stroke(survey->drawing, outwards ? corner : edge, outwards ? edge : corner);
    add_gate(survey, edge, outer);
}

static void add_stroke(const Survey *survey, const OsmElement *from, const OsmElement *to)
{
    bool from_inside = is_inside(survey, from), to_inside = is_inside(survey, to);
    if (from_inside != to_inside)
        leave_area(survey, from_inside ? from : to, from_inside ? to : from, from_inside);
    if (!from_inside || !to_inside)
        return;
    drawing_add_stroke(survey->drawing, corner_of(survey, from), corner_of(survey, to));
    const OsmElement *ends[] = {from, to};
    for (int end = 0; end < 2; end++)
        if (state_of(survey, ends[end])->strokes == 1 && is_entrance(survey, ends[end]))
            add_gate(survey, corner_of(survey, ends[end]), ends[end]);
}

static void count_stroke(const Survey *survey, const OsmElement *from, const OsmElement *to)
{
    state_of(survey, from)->strokes++;
    state_of(survey, to)->strokes++;
}

typedef void StrokeVisitor(const Survey *survey, const OsmElement *from, const OsmElement *to);

/* A plain `oneway` is for vehicles, except where there are none. */
static void walk_way(const Survey *survey, const OsmElement *way, StrokeVisitor *visit)
{
    const OsmFile *file = survey->file;
    const char *key = !osm_tag(file, way, "oneway:foot") &&
                              osm_tag_is(file, way, "highway", "footway steps corridor")
                          ? "oneway"
                          : "oneway:foot";
    bool backwards = osm_tag_is(file, way, key, "-1");
    ARRAY_PUSH(&survey->drawing->lines,
               (Line){.one_way = backwards || osm_tag_is(file, way, key, "yes"),
                      .apart = osm_tag_is(file, way, "bridge", "*") ||
                               osm_tag_is(file, way, "tunnel", "yes")});
    const OsmElement *before = NULL;
    for (size_t i = 0; i < way->member_count; i++) {
        const OsmElement *node =
            osm_member(file, way, backwards ? way->member_count - 1 - i : i, OSM_NODE);
        node = node && bars_visitors(file, node) ? NULL : node;
        if (before && node)
            visit(survey, before, node);
        before = node;
    }
}

/* A square is walked around its edge. */
static void walk_ways(const Survey *survey, StrokeVisitor *visit)
{
    const OsmFile *file = survey->file;
    ARRAY_EACH (way, &file->elements[OSM_WAY])
        if (is_walkable(file, way))
            walk_way(survey, way, visit);
    ARRAY_EACH (square, &file->elements[OSM_RELATION])
        for (size_t i = 0; i < square->member_count && is_walkable(file, square); i++) {
            const OsmElement *way = osm_member(file, square, i, OSM_WAY);
            if (way && !is_walkable(file, way))
                walk_way(survey, way, visit);
        }
}

static void add_points(const Survey *survey, const OsmElement *element, OsmKind kind, Shape *points)
{
    if (kind == OSM_NODE)
        ARRAY_PUSH(points, osm_area_point(survey->area, element));
    for (size_t i = 0; kind != OSM_NODE && i < element->member_count; i++) {
        const OsmElement *member = osm_member(survey->file, element, i, kind - 1);
        if (member)
            add_points(survey, member, kind - 1, points);
    }
}

static bool is_known(const Drawing *drawing, const char *name, Point at)
{
    g_autofree char *slug = ids_slug(name);
    ARRAY_EACH (spot, &drawing->spots) {
        const char *other = cJSON_GetStringValue(json_member(spot->keys, "name"));
        if (!other || point_distance_m(drawing_point(drawing, spot->corner), at) > SAME_FEATURE_M)
            continue;
        g_autofree char *other_slug = ids_slug(other);
        if (strcmp(slug, other_slug) == 0)
            return true;
    }
    return false;
}

static void add_attraction(const Survey *survey, const OsmElement *element, OsmKind kind)
{
    const OsmFile *file = survey->file;
    Drawing *drawing = survey->drawing;
    size_t row = 0;
    while (!osm_tag_is(file, element, attractions[row].key, attractions[row].values))
        if (++row == G_N_ELEMENTS(attractions))
            return;
    /* Nobody enters an animal's enclosure, and yet people come to it. */
    if (element == survey->area->element || (row > 0 && bars_visitors(file, element)))
        return;

    Shape points = {0};
    add_points(survey, element, kind, &points);
    Point at = points.count ? shape_middle(&points) : (Point){NAN, NAN};
    ARRAY_CLEAR(&points);
    const char *name = osm_tag(file, element, "name");
    if (!osm_area_contains(survey->area, at) || (name && is_known(drawing, name, at)))
        return;
    Spot *spot = drawing_add_spot(drawing, drawing_add_corner(drawing, at), attractions[row].kind);
    if (name)
        cJSON_AddStringToObject(spot->keys, "name", name);
    cJSON_AddNumberToObject(spot->keys, "attraction", attractions[row].attraction);
    cJSON_AddNumberToObject(spot->keys, "dwell_s", attractions[row].dwell_s);
}

static void add_hours(const Drawing *drawing, const char *text)
{
    const char *daily = g_str_has_prefix(text, "Mo-Su ") ? text + strlen("Mo-Su ") : text;
    if (g_regex_match_simple("^([01]\\d|2[0-3]):[0-5]\\d-(([01]\\d|2[0-3]):[0-5]\\d|24:00)\\z",
                             daily, 0, 0))
        cJSON_AddStringToObject(cJSON_AddObjectToObject(drawing->heading, "hours"), "daily", daily);
    else if (strcmp(text, "24/7") != 0)
        drawing_note(drawing, "left out the opening hours \"%s\"; put them in \"hours\"", text);
}

static void add_heading(const Survey *survey)
{
    Drawing *drawing = survey->drawing;
    const OsmElement *venue = survey->area->element;
    const char *name = venue ? osm_tag(survey->file, venue, "name") : NULL;
    drawing->heading = cJSON_CreateObject();
    if (name)
        cJSON_AddStringToObject(drawing->heading, "name", name);
    cJSON_AddStringToObject(drawing->heading, "about",
                            "Map data © OpenStreetMap contributors, under the ODbL.");
    if (venue && osm_tag(survey->file, venue, "opening_hours"))
        add_hours(drawing, osm_tag(survey->file, venue, "opening_hours"));
    if (survey->area->rings.count == 1)
        ARRAY_COPY(&drawing->outline, &survey->area->rings.items[0]);
}

static bool draw(Drawing *drawing, const OsmFile *file, const OsmArea *area, Error *error)
{
    g_autofree NodeState *nodes = g_new0(NodeState, file->elements[OSM_NODE].count);
    Survey survey = {file, area, drawing, nodes};
    drawing->projection = area->projection;
    add_heading(&survey);
    walk_ways(&survey, count_stroke);
    walk_ways(&survey, add_stroke);
    if (drawing->strokes.count == 0)
        return error_set(error, "the area has no way that is open to people on foot");
    if (drawing->spots.count == 0)
        return error_set(error, "no path crosses the area's outline or ends at an entrance on it, "
                                "so it has no gate");
    for (OsmKind kind = 0; kind < OSM_KINDS; kind++)
        ARRAY_EACH (element, &file->elements[kind])
            if (element->tag_count && drawing->spots.count <= SITE_MAX_PLACES)
                add_attraction(&survey, element, kind);
    return true;
}

Site *import_osm(const char *path, const ImportOptions *options, Error *error)
{
    g_auto(OsmFile) file = {0};
    g_auto(OsmArea) area = {0};
    g_auto(Drawing) drawing = {.surveyed = true, .geographic = true, .note = options->note};
    if (!osm_file_read(&file, path, error))
        return NULL;
    bool found = osm_area_find(&area, &file, options->area, error);
    if (found && !options->area)
        drawing_note(&drawing, "took \"%s\" as the area; --area names another",
                     area.element ? osm_tag(&file, area.element, "name") : "all");
    if (found && draw(&drawing, &file, &area, error))
        return venue_from_drawing(&drawing, path, options, error);
    error_prefix(error, "%s", path);
    return NULL;
}
