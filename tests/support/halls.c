#include "tests/support/halls.h"

#include "tests/support/support.h"

enum { MEMBERS = 96 };

Site *test_hall(double arrivals_per_h, const char *sensors, const char *more)
{
    g_autofree char *text = g_strdup_printf(
        "{'id': 'hall', 'model': 'concourse', 'step_s': 1, "
        "'floor': [[0, 0], [40, 0], [40, 20], [0, 20]], 'places': ["
        "{'id': 'west', 'x': 0, 'y': 10, 'gate': true, 'arrivals_per_h': %g}, "
        "{'id': 'east', 'x': 40, 'y': 10, 'gate': true, 'arrivals_per_h': %g}, "
        "{'id': 'north', 'x': 20, 'y': 20, 'gate': true, 'arrivals_per_h': 0}], 'zones': ["
        "{'id': 'left', 'polygon': [[0, 0], [20, 0], [20, 20], [0, 20]]}, "
        "{'id': 'right', 'polygon': [[20, 0], [40, 0], [40, 20], [20, 20]]}], 'sensors': [%s]%s}",
        arrivals_per_h / 2, arrivals_per_h / 2, sensors, more);
    return test_site(text);
}

Twin *hall_twin(const Site *site, const Model *model, const char *filter)
{
    Error error;
    Twin *twin =
        twin_create(site, model, (TwinOptions){.filter = filter, .members = MEMBERS}, &error);
    ck_assert_ok(twin, &error);
    return twin;
}

Observation hall_fix(double after_s, const char *track, double x_m, double y_m)
{
    return (Observation){
        .time_s = HALL_START_S + after_s, .track = track, .fix = {.x = x_m, .y = y_m}};
}

bool hall_tell(Twin *twin, Observation observation)
{
    return twin_step(twin, observation.time_s, &observation, 1) == 0;
}

EstimateRow hall_row(const Twin *twin, SubjectKind kind, const char *subject, const char *quantity)
{
    g_auto(Estimate) estimate = {0};
    twin_estimate(twin, DETAIL_TRACKS | DETAIL_READINGS | DETAIL_INNER, &estimate);
    const EstimateRow *row = estimate_find(&estimate, kind, subject, quantity);
    ck_assert_msg(row, "there is no %s of %s", quantity, subject);
    return *row;
}

double hall_people(const Twin *twin, const char *zone)
{
    return hall_row(twin, g_str_equal(zone, "site") ? SUBJECT_SITE : SUBJECT_ZONE, zone,
                    "occupancy")
        .mean;
}

Point hall_where(const Twin *twin, const char *track)
{
    EstimateRow x = hall_row(twin, SUBJECT_TRACK, track, "x");
    EstimateRow y = hall_row(twin, SUBJECT_TRACK, track, "y");
    return (Point){estimate_p50(&x), estimate_p50(&y)};
}
