/* Which parts of a drawing visitors can use. */
#pragma once

#include "site/import/drawing.h"

/* Leaves out, with a note, the strokes and their spots that are not on a way from gate to gate. */
void reach_keep_usable(Drawing *drawing);
