/* Finds the strokes of a drawing that pass near a point, without looking at all of them. */
#pragma once

#include "site/import/drawing.h"

typedef struct {
    const Drawing *drawing;
    double cell_m;
    Indices *buckets; /* cells are hashed into these */
    size_t bucket_count;
    size_t fullest; /* the most strokes in one bucket */
} Grid;

/* Holds every stroke that the drawing has now. */
Grid grid_of(const Drawing *drawing);
void grid_clear(Grid *grid);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

void grid_add(Grid *grid, uint32_t stroke);

/*
 * Sets `found` to the strokes within `reach_m` of the way from `a` to `b`, and some others, in
 * order and once each. A stroke that has moved by no more than the drawing's slack is still found.
 */
void grid_find(const Grid *grid, Point a, Point b, double reach_m, Indices *found);
