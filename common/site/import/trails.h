/*
 * Runs the strokes of a joined drawing together into trails, which end only at spots and
 * junctions and keep their drawn shape. A survey also loses the detail that no route needs: dead
 * ends with no spot, the longer of two ways between the same ends, and huddles of junctions.
 */
#pragma once

#include "site/import/drawing.h"

typedef struct {
    uint32_t from, to; /* corners */
    uint32_t line;     /* whose keys it has */
    bool one_way;
    double length_m;
    Shape shape;
    bool backwards; /* private */
} Trail;

typedef ARRAY(Trail) Trails;

Trails trails_of(const Drawing *drawing);
void trails_clear(Trails *trails);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trails, trails_clear)
