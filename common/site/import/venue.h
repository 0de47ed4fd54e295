/* The last step of an import: from a drawing to a site. */
#pragma once

#include "site/import/drawing.h"
#include "site/import/import.h"

/* Uses the drawing up. `path` names the map, in errors and where the drawing has no name. */
Site *venue_from_drawing(Drawing *drawing, const char *path, const ImportOptions *options,
                         Error *error);
