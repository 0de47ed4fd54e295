#include <math.h>

#include "feed/files/reader.h"

/* The columns after time, sensor and value. */
typedef struct {
    bool fixes, spans;
} Extras;

static Extras extras_of(const Site *site, bool spans)
{
    Extras extras = {.spans = spans};
    ARRAY_EACH (sensor, &site->sensors)
        extras.fixes |= sensor->kind == SENSOR_POSITION;
    return extras;
}

void files_write_heading(FILE *output, const Site *site, bool spans)
{
    Extras extras = extras_of(site, spans);
    fputs("time,sensor,value", output);
    if (extras.fixes)
        fputs(site_takes_degrees(site) ? ",track,lat,lon" : ",track,x,y", output);
    fputs(extras.spans ? ",span_s\n" : "\n", output);
}

static void write_fix(FILE *output, const Site *site, const Observation *observation)
{
    double first = observation->fix.x, second = observation->fix.y;
    if (observation->fix.geographic) {
        first = observation->fix.y;
        second = observation->fix.x;
    } else if (site->geographic) {
        projection_to_degrees(site->projection, (Point){first, second}, &first, &second);
    }
    fputc(',', output);
    table_write_text(output, observation->track);
    fprintf(output, ",%.10g,%.10g", first, second);
}

static void write_row(FILE *output, const Site *site, Extras extras, const Observation *observation)
{
    fprintf(output, "%s,", time_format(observation->time_s).text);
    if (observation_is_head_count(observation)) {
        g_autofree char *name = g_strconcat(
            HEAD_COUNT_PREFIX,
            observation->zone == SITE_NONE ? "site" : site->zones.items[observation->zone].id,
            NULL);
        table_write_text(output, name);
    } else {
        table_write_text(output, site->sensors.items[observation->sensor].id);
    }
    fputc(',', output);
    if (!observation->track || observation->counts_on_board)
        fprintf(output, "%.10g", observation->value);
    if (observation->track)
        write_fix(output, site, observation);
    else if (extras.fixes)
        fputs(",,,", output);
    if (extras.spans)
        fputc(',', output);
    if (extras.spans && observation->span_s > 0)
        fprintf(output, "%.10g", round(observation->span_s * 1e3) / 1e3);
    fputc('\n', output);
}

void files_write_rows(FILE *output, const Site *site, bool spans, const Observations *observations)
{
    Extras extras = extras_of(site, spans);
    ARRAY_EACH (observation, &observations->list)
        write_row(output, site, extras, observation);
}

void files_write_all(FILE *output, const Site *site, const Observations *observations)
{
    bool spans = false;
    ARRAY_EACH (observation, &observations->list)
        spans |= observation->span_s > 0;
    files_write_heading(output, site, spans);
    files_write_rows(output, site, spans, observations);
}
