#include "feed/files.h"

#include <string.h>

#include "base/table.h"

typedef struct {
    int time, sensor, value, track, x, y;
    bool geographic;
} Columns;

static Columns find_columns(const Table *table)
{
    bool geographic = table_column(table, "lat") >= 0;
    return (Columns){table_column(table, "time"),
                     table_column(table, "sensor"),
                     table_column(table, "value"),
                     table_column(table, "track"),
                     table_column(table, geographic ? "lon" : "x"),
                     table_column(table, geographic ? "lat" : "y"),
                     geographic};
}

static bool read_row(Table *table, Columns columns, const Site *site, Observation *row,
                     Error *error)
{
    *row = (Observation){.sensor = SITE_NONE, .fix.geographic = columns.geographic};
    if (!table_time(table, columns.time, site->calendar.zone, &row->time_s, error))
        return false;
    if (columns.sensor >= 0) {
        const char *id = table_text(table, columns.sensor);
        row->sensor = site_find_sensor(site, id);
        if (row->sensor == SITE_NONE)
            return table_fail(table, error, "the site has no sensor \"%s\"", id);
        if (site->sensors.items[row->sensor].kind != SENSOR_POSITION)
            return table_number(table, columns.value, &row->value, error) &&
                   (row->value >= 0 || table_fail(table, error, "a count cannot be negative"));
    }
    row->track = table_text(table, columns.track);
    return table_number(table, columns.x, &row->fix.x, error) &&
           table_number(table, columns.y, &row->fix.y, error);
}

static bool read_rows(const char *path, const char *const *header, const Site *site,
                      Observations *observations, Error *error)
{
    g_autoptr(Table) table = table_open(path, error);
    if (!table || !table_find_header(table, header, error))
        return false;
    Columns columns = find_columns(table);
    while (table_next(table)) {
        Observation row;
        if (!read_row(table, columns, site, &row, error))
            return false;
        observations_add(observations, row);
    }
    observations_sort(observations);
    return table_finish(table, error);
}

bool files_read_observations(const char *path, const Site *site, const FileOptions *options,
                             Observations *observations, Error *error)
{
    (void)options;
    return read_rows(path, TABLE_COLUMNS("time", "sensor"), site, observations, error);
}

bool files_read_tracks(const char *path, const Site *site, const FileOptions *options,
                       Observations *tracks, Error *error)
{
    (void)options;
    return read_rows(path, TABLE_COLUMNS("time", "track"), site, tracks, error);
}

bool files_read_visits(const char *path, const Site *site, const FileOptions *options,
                       Visits *visits, Error *error)
{
    (void)options;
    g_autoptr(Table) table = table_open(path, error);
    if (!table ||
        !table_find_header(table, TABLE_COLUMNS("visitor", "place", "arrive", "leave"), error))
        return false;
    GTimeZone *zone = site->calendar.zone;
    while (table_next(table)) {
        const char *visitor = table_text(table, table_column(table, "visitor"));
        const char *place = table_text(table, table_column(table, "place"));
        VisitStop stop = {.place = site_find_place(site, place)};
        if (stop.place == SITE_NONE)
            return table_fail(table, error, "the site has no place \"%s\"", place);
        if (!table_time(table, table_column(table, "arrive"), zone, &stop.arrive_s, error) ||
            !table_time(table, table_column(table, "leave"), zone, &stop.leave_s, error))
            return false;
        if (!visits->list.count || strcmp(ARRAY_LAST(&visits->list).visitor, visitor) != 0)
            visits_begin(visits, visitor);
        visits_add_stop(visits, stop);
    }
    return table_finish(table, error);
}

static bool has_fixes(const Site *site)
{
    ARRAY_EACH (sensor, &site->sensors)
        if (sensor->kind == SENSOR_POSITION)
            return true;
    return false;
}

void files_write_header(FILE *output, const Site *site)
{
    const char *position = site->geographic || !site->places.count ? "lon,lat" : "x,y";
    fprintf(output, has_fixes(site) ? "time,sensor,value,track,%s\n" : "time,sensor,value\n",
            position);
}

void files_write_observation(FILE *output, const Site *site, const Observation *observation)
{
    fprintf(output, "%s,", time_format(observation->time_s).text);
    table_write_text(output, site->sensors.items[observation->sensor].id);
    if (observation->track) {
        fputs(",,", output);
        table_write_text(output, observation->track);
        fprintf(output, ",%.10g,%.10g\n", observation->fix.x, observation->fix.y);
    } else {
        fprintf(output, ",%.10g%s\n", observation->value, has_fixes(site) ? ",,," : "");
    }
}
