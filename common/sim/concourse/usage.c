/* The usage that a floor's drawing suggests. */
#include "sim/concourse/usage.h"

#define FINEST_CELL_M 1.0
#define MOST_COURSES 250e3

/* A wall is slow rather than closed, so that a way leads out of one too. */
#define WALL_SLOWNESS 50.0F
enum { MOST_SWEEPS = 200 };

/* The weights add up to about this many people's, and so give way to any real history. */
#define PRIOR_PEOPLE 3.0
#define STARTS_PER_PERSON 2.0 /* as a fit counts them */

/* Ordinary station behaviour: about one person in five is standing at any time. */
static const Course usual_course = {
    .swerve_m_per_s = 0.17F, .scatter = 0.15F, .slow_chance = 0.01F};
static const Spot usual_spot = {.hurry_chance = 0.25F,
                                .halt_chance = 0.2F,
                                .resume_chance = 0.15F,
                                .stir_chance = 0.02F,
                                .present = {0.77F, 0.04F, 0.03F, 0.16F},
                                .starts = {0.94F, 0.04F, 0.01F, 0.01F}};
#define USUAL_PULL 0.2
#define GATE_EXIT_CHANCE 0.6F

typedef struct {
    Usage *usage;
    const Floor *floor;
    float *open;        /* [cell]: the share of it that is not wall */
    float *distances_m; /* [cell]: to the goal at hand */
} Survey;

static void measure_open_shares(Survey *survey)
{
    const Floor *floor = survey->floor;
    const Grid *grid = &survey->usage->grid;
    g_autofree float *parts = g_new0(float, grid_size(grid));
    for (size_t fine = 0; fine < grid_size(&floor->grid); fine++) {
        Point at = grid_centre(&floor->grid, fine);
        size_t cell = grid_cell(grid, (float)at.x_m, (float)at.y_m);
        float open = floor->walls && floor->walls[fine] ? 0 : 1;
        survey->open[cell] += (open - survey->open[cell]) / ++parts[cell];
    }
}

static float distance_at(const Survey *survey, int column, int row)
{
    const Grid *grid = &survey->usage->grid;
    bool inside = column >= 0 && column < grid->columns && row >= 0 && row < grid->rows;
    return inside ? survey->distances_m[grid_index(grid, column, row)] : INFINITY;
}

/* Godunov's upwind step for the eikonal equation. True if it found a shorter way. */
static bool relax(Survey *survey, int column, int row)
{
    const Grid *grid = &survey->usage->grid;
    size_t cell = grid_index(grid, column, row);
    float across =
        fminf(distance_at(survey, column - 1, row), distance_at(survey, column + 1, row));
    float along = fminf(distance_at(survey, column, row - 1), distance_at(survey, column, row + 1));
    float cost = grid->cell_m * (1 + WALL_SLOWNESS * (1 - survey->open[cell]));
    float gap = across - along;
    float distance = fabsf(gap) < cost ? (across + along + sqrtf(2 * cost * cost - gap * gap)) / 2
                                       : fminf(across, along) + cost;
    if (!(distance < survey->distances_m[cell] - 0.01F))
        return false;
    survey->distances_m[cell] = distance;
    return true;
}

static bool sweep(Survey *survey, int direction)
{
    const Grid *grid = &survey->usage->grid;
    bool changed = false;
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++)
            changed |= relax(survey, direction & 1 ? grid->columns - 1 - column : column,
                             direction & 2 ? grid->rows - 1 - row : row);
    return changed;
}

static float gate_distance_m(const Grid *grid, size_t cell, const FloorGate *gate)
{
    return (float)point_distance_m(grid_centre(grid, cell), (Point){gate->x_m, gate->y_m});
}

static bool is_at_gate(const Grid *grid, size_t cell, const FloorGate *gate)
{
    return gate_distance_m(grid, cell, gate) <= gate->radius_m ||
           cell == grid_cell(grid, gate->x_m, gate->y_m);
}

static void measure_distances(Survey *survey, const FloorGate *goal)
{
    const Grid *grid = &survey->usage->grid;
    for (size_t cell = 0; cell < grid_size(grid); cell++)
        survey->distances_m[cell] =
            is_at_gate(grid, cell, goal) ? gate_distance_m(grid, cell, goal) : INFINITY;
    for (int done = 0; done < MOST_SWEEPS && sweep(survey, done); done++)
        continue;
}

/* How steeply the distance falls along an axis, towards the nearer neighbour. */
static float descent(float before, float here, float after)
{
    return after < before ? fmaxf(here - after, 0) : -fmaxf(here - before, 0);
}

static void aim_downhill(const Survey *survey, int column, int row, Course *course)
{
    float here = distance_at(survey, column, row);
    float east =
        descent(distance_at(survey, column - 1, row), here, distance_at(survey, column + 1, row));
    float north =
        descent(distance_at(survey, column, row - 1), here, distance_at(survey, column, row + 1));
    float length = hypotf(east, north);
    course->aim_x = length > 0 && isfinite(length) ? east / length : 0;
    course->aim_y = length > 0 && isfinite(length) ? north / length : 0;
    course->mean_x = course->aim_x * (float)survey->usage->speeds.mean_m_per_s;
    course->mean_y = course->aim_y * (float)survey->usage->speeds.mean_m_per_s;
}

/* Returns the mean length of a walk to this goal from another gate. */
static double lay_courses(Survey *survey, size_t goal)
{
    Usage *usage = survey->usage;
    const FloorGate *gate = &survey->floor->gates.items[goal];
    measure_distances(survey, gate);
    for (int row = 0; row < usage->grid.rows; row++)
        for (int column = 0; column < usage->grid.columns; column++) {
            size_t cell = grid_index(&usage->grid, column, row);
            Course *course = &usage->courses[cell * usage->goals + goal];
            *course = usual_course;
            course->exit_chance = is_at_gate(&usage->grid, cell, gate) ? GATE_EXIT_CHANCE : 0;
            aim_downhill(survey, column, row, course);
        }
    double total_m = 0;
    ARRAY_EACH (from, &survey->floor->gates)
        total_m += fminf(survey->distances_m[grid_cell(&usage->grid, from->x_m, from->y_m)],
                         survey->floor->width_m + survey->floor->height_m);
    return total_m / fmax((double)usage->goals - 1, 1);
}

static bool is_at_entrance(const Survey *survey, size_t cell)
{
    ARRAY_EACH (gate, &survey->floor->gates)
        if (gate->entrance && is_at_gate(&survey->usage->grid, cell, gate))
            return true;
    return false;
}

static void lay_spots(Survey *survey)
{
    Usage *usage = survey->usage;
    size_t cells = grid_size(&usage->grid);
    g_autofree float *starts = g_new(float, cells);
    double all_open = 0, all_starts = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        starts[cell] = is_at_entrance(survey, cell) ? survey->open[cell] + 1e-4F : 0;
        all_open += survey->open[cell];
        all_starts += starts[cell];
    }
    for (size_t cell = 0; cell < cells; cell++) {
        Spot *spot = &usage->spots[cell];
        *spot = usual_spot;
        for (int gait = 0; gait < GAIT_COUNT; gait++) {
            spot->present[gait] *=
                (float)(PRIOR_PEOPLE * usage->stay_s * (survey->open[cell] + 1e-4) / all_open);
            spot->starts[gait] *=
                (float)(PRIOR_PEOPLE * STARTS_PER_PERSON * starts[cell] / all_starts);
        }
    }
}

static float appeal_of(const Site *site, const FloorGate *gate)
{
    double attraction = site->places.items[gate->place].attraction;
    return !gate->exit ? 0 : isnan(attraction) ? 1 : (float)fmax(attraction, 1e-6);
}

/* Each cell's people are shared out among the exits. Few leave by the gate that they came in by. */
static void weigh_goals(Usage *usage, const Site *site, const Floor *floor)
{
    float all_appeal = 0;
    ARRAY_EACH (gate, &floor->gates)
        all_appeal += appeal_of(site, gate);
    for (size_t cell = 0; cell < grid_size(&usage->grid); cell++)
        for (size_t goal = 0; goal < usage->goals; goal++) {
            const Spot *spot = &usage->spots[cell];
            Course *course = &usage->courses[cell * usage->goals + goal];
            float share = appeal_of(site, &floor->gates.items[goal]) / all_appeal;
            course->walkers = share * spot->present[GAIT_WALKING];
            course->idlers = share * sum_over_gaits(spot->present) - course->walkers;
            course->starts = course->exit_chance > 0 ? 0 : share * sum_over_gaits(spot->starts);
        }
}

void usage_from_drawing(Usage *usage, const Site *site, const Floor *floor,
                        const WalkingRules *rules)
{
    size_t goals = floor->gates.count;
    Grid grid =
        grid_over(floor->width_m, floor->height_m, FINEST_CELL_M, MOST_COURSES / (double)goals);
    size_t cells = grid_size(&grid);
    *usage = (Usage){.grid = grid,
                     .goals = goals,
                     .courses = g_new0(Course, goals * cells),
                     .spots = g_new0(Spot, cells),
                     .pull = USUAL_PULL,
                     .speeds = rules->speeds};
    g_autofree float *scratch = g_new0(float, 2 * cells);
    Survey survey = {usage, floor, scratch, scratch + cells};
    measure_open_shares(&survey);

    double walk_m = 0;
    for (size_t goal = 0; goal < goals; goal++) {
        walk_m += lay_courses(&survey, goal) / (double)goals;
        ARRAY_PUSH(&usage->arrivals_per_h, NAN);
    }
    usage->stay_s = fmax(walk_m / rules->speeds.mean_m_per_s / usual_spot.present[GAIT_WALKING], 5);
    lay_spots(&survey);
    weigh_goals(usage, site, floor);
}

void usage_clear(Usage *usage)
{
    g_free(usage->courses);
    g_free(usage->spots);
    ARRAY_CLEAR(&usage->arrivals_per_h);
}
