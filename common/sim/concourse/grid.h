/* Square cells over the floor's bounding box, in metres from its south-west corner. */
#pragma once

#include <math.h>

#include "base/random.h"
#include "site/geometry.h"

typedef struct {
    float cell_m, cells_per_m;
    int columns, rows;
} Grid;

/* The finest grid of about `most_cells` or fewer whose cells are at least `least_cell_m`. */
static inline Grid grid_over(double width_m, double height_m, double least_cell_m,
                             double most_cells)
{
    double cell_m = fmax(least_cell_m, sqrt(width_m * height_m / most_cells));
    return (Grid){(float)cell_m, (float)(1 / cell_m), (int)ceil(width_m / cell_m),
                  (int)ceil(height_m / cell_m)};
}

static inline size_t grid_size(const Grid *grid)
{
    return (size_t)grid->columns * (size_t)grid->rows;
}

/* Points beyond the grid, by no more than the Earth's size, belong to the nearest cell. */
static inline int grid_column(const Grid *grid, float x_m)
{
    int column = (int)(x_m * grid->cells_per_m);
    return CLAMP(column, 0, grid->columns - 1);
}

static inline int grid_row(const Grid *grid, float y_m)
{
    int row = (int)(y_m * grid->cells_per_m);
    return CLAMP(row, 0, grid->rows - 1);
}

static inline size_t grid_index(const Grid *grid, int column, int row)
{
    return (size_t)row * (size_t)grid->columns + (size_t)column;
}

static inline size_t grid_cell(const Grid *grid, float x_m, float y_m)
{
    return grid_index(grid, grid_column(grid, x_m), grid_row(grid, y_m));
}

static inline Point grid_centre(const Grid *grid, size_t cell)
{
    size_t column = cell % (size_t)grid->columns, row = cell / (size_t)grid->columns;
    return (Point){((double)column + 0.5) * grid->cell_m, ((double)row + 0.5) * grid->cell_m};
}

/* Clear of the cell's edges, so that rounding cannot put it in the next. */
static inline Point grid_draw_point(const Grid *grid, size_t cell, Random *random)
{
    Point at = grid_centre(grid, cell);
    at.x_m += 0.98 * (random_uniform(random) - 0.5) * grid->cell_m;
    at.y_m += 0.98 * (random_uniform(random) - 0.5) * grid->cell_m;
    return at;
}
