#include "site/import/joins.h"

#include <math.h>

#include "site/import/grid.h"

#define SPOT_REACH_M 100.0 /* from a spot to the nearest line */
#define SAME_POINT_M 0.05
enum { MAX_PILED_STROKES = 1000 };

typedef struct {
    Drawing *drawing;
    Grid grid;
    Indices near; /* scratch */
} Joiner;

static void joiner_clear(Joiner *joiner)
{
    grid_clear(&joiner->grid);
    ARRAY_CLEAR(&joiner->near);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Joiner, joiner_clear)

/* Where a stroke passes nearest to some point. */
typedef struct {
    uint32_t stroke;
    Point at;
    double distance_m;
} Foot;

static Foot foot_on(const Drawing *drawing, uint32_t index, Point point)
{
    const Stroke *stroke = &drawing->strokes.items[index];
    Point at = point_nearest_between(drawing_point(drawing, stroke->from),
                                     drawing_point(drawing, stroke->to), point);
    return (Foot){index, at, point_distance_m(at, point)};
}

static const Line *line_of(const Drawing *drawing, uint32_t stroke)
{
    return &drawing->lines.items[drawing->strokes.items[stroke].line];
}

static bool has_spot(const Drawing *drawing, uint32_t corner)
{
    return drawing->corners.items[drawing_corner(drawing, corner)].spot != SITE_NONE;
}

static double along_line_m(const Drawing *drawing, uint32_t index, Point at)
{
    const Stroke *stroke = &drawing->strokes.items[index];
    return stroke->along_m + point_distance_m(drawing_point(drawing, stroke->from), at);
}

/* An end of the stroke that is within `tolerance_m` of `at`, or else a new corner in it there. */
static uint32_t corner_in(Joiner *joiner, uint32_t index, Point at, double tolerance_m)
{
    Drawing *drawing = joiner->drawing;
    Stroke stroke = drawing->strokes.items[index];
    double from_m = point_distance_m(drawing_point(drawing, stroke.from), at);
    double to_m = point_distance_m(drawing_point(drawing, stroke.to), at);
    if (fmin(from_m, to_m) <= tolerance_m)
        return from_m <= to_m ? stroke.from : stroke.to;

    uint32_t corner = drawing_add_corner(drawing, at);
    drawing->strokes.items[index].to = corner;
    ARRAY_PUSH(&drawing->strokes,
               (Stroke){corner, stroke.to, stroke.line, stroke.along_m + from_m});
    grid_add(&joiner->grid, (uint32_t)drawing->strokes.count - 1);
    return corner;
}

static void add_spur(Drawing *drawing, uint32_t from, uint32_t to)
{
    ARRAY_PUSH(&drawing->lines, (Line){0});
    drawing_add_stroke(drawing, from, to);
}

/* `loose` moves to `fixed`, except that a spot never moves, so two spots get a stroke between. */
static void weld(Drawing *drawing, uint32_t loose, uint32_t fixed)
{
    loose = drawing_corner(drawing, loose);
    fixed = drawing_corner(drawing, fixed);
    if (!has_spot(drawing, loose))
        drawing->corners.items[loose].same_as = fixed;
    else if (!has_spot(drawing, fixed))
        drawing->corners.items[fixed].same_as = loose;
    else if (loose != fixed)
        add_spur(drawing, fixed, loose);
}

/* A line's end, or a spot, in search of lines to meet. */
typedef struct {
    uint32_t corner;
    uint32_t line; /* SITE_NONE for a spot */
    double along_m;
    bool tied;
} Seeker;

static bool may_meet(const Drawing *drawing, Seeker seeker, Foot foot)
{
    const Line *line = line_of(drawing, foot.stroke);
    double slack_m = drawing_slack_m(drawing);
    double along_m = along_line_m(drawing, foot.stroke, foot.at);
    if (foot.distance_m > slack_m || (seeker.tied && line->tied) ||
        (line->apart && along_m > slack_m && along_m < line->length_m - slack_m))
        return false;
    /* A line may come round to meet itself. */
    return drawing->strokes.items[foot.stroke].line != seeker.line ||
           fabs(along_m - seeker.along_m) > 3 * slack_m;
}

/* Welds the seeker to each line within the slack, where that is nearest. */
static void meet_lines(Joiner *joiner, Seeker seeker)
{
    Drawing *drawing = joiner->drawing;
    Point at = drawing_point(drawing, seeker.corner);
    grid_find(&joiner->grid, at, at, drawing_slack_m(drawing), &joiner->near);
    ARRAY(Foot) feet = {0};
    ARRAY_EACH (stroke, &joiner->near) {
        Foot foot = foot_on(drawing, *stroke, at);
        if (!may_meet(drawing, seeker, foot))
            continue;
        size_t same = 0;
        while (same < feet.count &&
               line_of(drawing, feet.items[same].stroke) != line_of(drawing, *stroke))
            same++;
        if (same == feet.count)
            ARRAY_PUSH(&feet, foot);
        else if (foot.distance_m < feet.items[same].distance_m)
            feet.items[same] = foot;
    }
    ARRAY_EACH (foot, &feet)
        weld(drawing, seeker.corner,
             corner_in(joiner, foot->stroke, foot->at, drawing_slack_m(drawing)));
    ARRAY_CLEAR(&feet);
}

/* Whether a stroke ends at each corner. */
static bool *find_joined(const Drawing *drawing)
{
    bool *joined = g_new0(bool, drawing->corners.count + 1);
    ARRAY_EACH (stroke, &drawing->strokes)
        joined[drawing_corner(drawing, stroke->from)] =
            joined[drawing_corner(drawing, stroke->to)] = true;
    return joined;
}

static void join_near_misses(Joiner *joiner)
{
    const Drawing *drawing = joiner->drawing;
    ARRAY(Seeker) seekers = {0};
    g_autofree bool *tied = find_joined(drawing);
    ARRAY_EACH (spot, &drawing->spots)
        if (!drawing->surveyed)
            ARRAY_PUSH(&seekers, (Seeker){spot->corner, SITE_NONE, 0, tied[spot->corner]});
    ARRAY_EACH (stroke, &drawing->strokes) {
        const Line *line = &drawing->lines.items[stroke->line];
        if (line->tied)
            continue;
        if (stroke == drawing->strokes.items || stroke[-1].line != stroke->line)
            ARRAY_PUSH(&seekers, (Seeker){stroke->from, stroke->line, 0, false});
        if (stroke == &ARRAY_LAST(&drawing->strokes) || stroke[1].line != stroke->line)
            ARRAY_PUSH(&seekers, (Seeker){stroke->to, stroke->line, line->length_m, false});
    }
    ARRAY_EACH (seeker, &seekers)
        meet_lines(joiner, *seeker);
    ARRAY_CLEAR(&seekers);
}

static double turn_m2(Point a, Point b, Point c)
{
    return (b.x_m - a.x_m) * (c.y_m - a.y_m) - (b.y_m - a.y_m) * (c.x_m - a.x_m);
}

static bool find_crossing(const Drawing *drawing, uint32_t first, uint32_t second, Point *at)
{
    const Stroke *strokes = drawing->strokes.items;
    uint32_t corners[] = {strokes[first].from, strokes[first].to, strokes[second].from,
                          strokes[second].to};
    Point ends[4];
    for (int i = 0; i < 4; i++) {
        corners[i] = drawing_corner(drawing, corners[i]);
        ends[i] = drawing_point(drawing, corners[i]);
    }
    if (corners[0] == corners[2] || corners[0] == corners[3] || corners[1] == corners[2] ||
        corners[1] == corners[3])
        return false;
    double before_m2 = turn_m2(ends[2], ends[3], ends[0]);
    double after_m2 = turn_m2(ends[2], ends[3], ends[1]);
    if (before_m2 == after_m2)
        return false;
    *at = point_between(ends[0], ends[1], before_m2 / (before_m2 - after_m2));
    return foot_on(drawing, first, *at).distance_m < SAME_POINT_M / 2 &&
           foot_on(drawing, second, *at).distance_m < SAME_POINT_M / 2;
}

static void join_crossings_of(Joiner *joiner, uint32_t first)
{
    Drawing *drawing = joiner->drawing;
    Stroke stroke = drawing->strokes.items[first];
    grid_find(&joiner->grid, drawing_point(drawing, stroke.from), drawing_point(drawing, stroke.to),
              0, &joiner->near);
    ARRAY_EACH (second, &joiner->near) {
        const Line *a = line_of(drawing, first), *b = line_of(drawing, *second);
        Point at;
        if (a->apart || b->apart || (a->tied && b->tied) ||
            !find_crossing(drawing, first, *second, &at))
            continue;
        uint32_t one = corner_in(joiner, first, at, SAME_POINT_M);
        uint32_t other = corner_in(joiner, *second, at, SAME_POINT_M);
        if (!has_spot(drawing, one) || !has_spot(drawing, other))
            weld(drawing, one, other);
    }
}

/* A surveyed spot moves to the line, where visitors stand; a sketched one stays where it is. */
static void connect_spot(Joiner *joiner, Spot *spot)
{
    Drawing *drawing = joiner->drawing;
    Point at = drawing_point(drawing, spot->corner);
    Foot nearest = {SITE_NONE, at, SPOT_REACH_M};
    grid_find(&joiner->grid, at, at, SPOT_REACH_M, &joiner->near);
    ARRAY_EACH (stroke, &joiner->near) {
        Foot foot = foot_on(drawing, *stroke, at);
        if (foot.distance_m < nearest.distance_m && !line_of(drawing, *stroke)->apart)
            nearest = foot;
    }
    if (nearest.stroke == SITE_NONE) {
        drawing_leave_out(drawing, spot, "no path that visitors can reach passes near it");
        return;
    }
    uint32_t corner = corner_in(joiner, nearest.stroke, nearest.at, drawing_slack_m(drawing));
    if (drawing->surveyed && !has_spot(drawing, corner)) {
        drawing->corners.items[spot->corner].at = drawing_point(drawing, corner);
        weld(drawing, corner, spot->corner);
    } else {
        add_spur(drawing, corner, spot->corner);
    }
}

static void connect_spots(Joiner *joiner, bool gates)
{
    g_autofree bool *joined = find_joined(joiner->drawing);
    ARRAY_EACH (spot, &joiner->drawing->spots)
        if (spot->gate == gates && spot->corner != SITE_NONE && !joined[spot->corner])
            connect_spot(joiner, spot);
}

static bool check_size(const Joiner *joiner, Error *error)
{
    if (joiner->drawing->strokes.count > DRAWING_MAX_STROKES)
        return error_set(error, "the paths have more than the limit of %d straight pieces",
                         DRAWING_MAX_STROKES);
    return joiner->grid.fullest <= MAX_PILED_STROKES ||
           error_set(error, "more than %d pieces of path lie close together", MAX_PILED_STROKES);
}

bool joins_connect_lines(Drawing *drawing, Error *error)
{
    g_auto(Joiner) joiner = {drawing, grid_of(drawing), {0}};
    if (!check_size(&joiner, error))
        return false;
    join_near_misses(&joiner);
    for (uint32_t stroke = 0; !drawing->surveyed && stroke < drawing->strokes.count; stroke++) {
        join_crossings_of(&joiner, stroke);
        if (!check_size(&joiner, error))
            return false;
    }
    connect_spots(&joiner, true);
    return true;
}

void joins_connect_spots(Drawing *drawing)
{
    g_auto(Joiner) joiner = {drawing, grid_of(drawing), {0}};
    connect_spots(&joiner, false);
}
