#include "tests/support/buses.h"

const char *buses_degrees(double x_m, double y_m)
{
    Fix fix = buses_fix(NULL, 0, x_m, y_m).fix;
    g_autofree char *text = g_strdup_printf("%.7f,%.7f", fix.y, fix.x);
    return g_intern_string(text);
}

Observation buses_fix(const char *track, double time_s, double x_m, double y_m)
{
    Observation fix = {.time_s = time_s, .track = track, .fix.geographic = true};
    projection_to_degrees((Projection){0}, (Point){x_m, y_m}, &fix.fix.y, &fix.fix.x);
    return fix;
}

static void write_trips(void)
{
    g_autoptr(GString) trips = g_string_new("route_id,service_id,trip_id,shape_id\n");
    g_autoptr(GString) times = g_string_new(STOP_TIMES_HEADER);
    for (int trip = 0; trip < BUS_TRIPS; trip++) {
        g_string_append_printf(trips, "r,all,t%d,east\n", trip);
        for (int stop = 0; stop < BUS_STOPS; stop++) {
            int at_s = 8 * HOUR_S + trip * BUS_HEADWAY_S + stop * BUS_LINK_S;
            g_string_append_printf(times, "t%d,%d:%02d:%02d,,s%d,%d\n", trip, at_s / HOUR_S,
                                   at_s / MINUTE_S % 60, at_s % 60, stop, stop);
        }
    }
    test_file("trips.txt", trips->str);
    test_file("stop_times.txt", times->str);
}

void buses_write_feed(void)
{
    g_autoptr(GString) stops = g_string_new("stop_id,stop_name,stop_lat,stop_lon\n");
    g_autoptr(GString) shapes =
        g_string_new("shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\n");
    for (int stop = 0; stop < BUS_STOPS; stop++) {
        const char *degrees = buses_degrees(stop * BUS_LINK_M, 0);
        g_string_append_printf(stops, "s%d,Stop %d,%s\n", stop, stop, degrees);
        g_string_append_printf(shapes, "east,%s,%d\n", degrees, stop);
    }
    test_file("stops.txt", stops->str);
    test_file("shapes.txt", shapes->str);
    test_file("routes.txt", "route_id,route_short_name,route_color\nr,Red,ff0000\n");
    test_file("calendar.txt", "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,"
                              "start_date,end_date\nall,1,1,1,1,1,1,1,20260101,20261231\n");
    write_trips();
}

Site *buses_site(const char *keys, const char *more_sensors)
{
    cJSON *document = test_json("{%s 'id': 'b', 'model': 'transit', 'step_s': 10, %s 'sensors': ["
                                "{'id': 'gps', 'kind': 'position', 'interval_s': 20} %s]}",
                                keys, strstr(keys, "'gtfs'") ? "" : "'gtfs': '.',", more_sensors);
    Error error;
    Site *site = site_from_json(document, test_path(""), &error);
    ck_assert_ok(site, &error);
    return site;
}
