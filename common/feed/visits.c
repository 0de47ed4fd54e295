#include "feed/visits.h"

void visits_begin(Visits *visits, const char *visitor)
{
    ARRAY_PUSH(&visits->list, (Visit){g_strdup(visitor), visits->stops.count, 0});
}

void visits_add_stop(Visits *visits, VisitStop stop)
{
    ARRAY_PUSH(&visits->stops, stop);
    ARRAY_LAST(&visits->list).stop_count++;
}

void visits_clear(Visits *visits)
{
    ARRAY_EACH (visit, &visits->list)
        g_free(visit->visitor);
    ARRAY_CLEAR(&visits->list);
    ARRAY_CLEAR(&visits->stops);
}
