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

void visits_split_returns(Visits *visits)
{
    g_auto(Visits) whole = *visits;
    *visits = (Visits){0};
    ARRAY_EACH (visit, &whole.list) {
        const VisitStop *stops = visit_stops(&whole, visit);
        for (size_t i = 0; i < visit->stop_count; i++) {
            if (i == 0 || visit_ends_between(stops[i - 1], stops[i]))
                visits_begin(visits, visit->visitor);
            visits_add_stop(visits, stops[i]);
        }
    }
}

void visits_clear(Visits *visits)
{
    ARRAY_EACH (visit, &visits->list)
        g_free(visit->visitor);
    ARRAY_CLEAR(&visits->list);
    ARRAY_CLEAR(&visits->stops);
}
