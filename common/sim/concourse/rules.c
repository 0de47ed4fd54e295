#include "sim/concourse/rules.h"

#include <string.h>

#define MAX_SPEED_M_PER_S 10.0
#define MAX_PEOPLE 1e6

static bool read_steering(const cJSON *section, WalkingRules *rules, Error *error)
{
    const char *steering = "habits";
    if (!json_get_text(section, "steering", &steering, error))
        return false;
    rules->stationsim = strcmp(steering, "stationsim") == 0;
    return rules->stationsim || strcmp(steering, "habits") == 0 ||
           error_set(error, "\"steering\" is \"%s\", not habits or stationsim", steering);
}

static bool read_speeds(const cJSON *section, WalkingRules *rules, Error *error)
{
    rules->speeds_stated = json_member(section, "speed_m_per_s");
    return json_get_number(section, "speed_m_per_s", 0.3, MAX_SPEED_M_PER_S,
                           &rules->speeds.mean_m_per_s, error) &&
           json_get_number(section, "speed_spread_m_per_s", 0, MAX_SPEED_M_PER_S / 2,
                           &rules->speeds.spread_m_per_s, error) &&
           json_get_number(section, "least_speed_m_per_s", 0.01, rules->speeds.mean_m_per_s / 2,
                           &rules->least_speed_m_per_s, error) &&
           json_get_number(section, "speed_steps", 1, 10, &rules->speed_steps, error);
}

static bool read_section(const cJSON *section, WalkingRules *rules, Error *error)
{
    return json_check_keys(section,
                           JSON_KEYS("steering", "speed_m_per_s", "speed_spread_m_per_s",
                                     "least_speed_m_per_s", "speed_steps", "separation_m",
                                     "sidestep_m", "entrances", "exits", "max_tracks",
                                     "max_people"),
                           error) &&
           read_steering(section, rules, error) && read_speeds(section, rules, error) &&
           json_get_number(section, "separation_m", 0, 20, &rules->separation_m, error) &&
           json_get_number(section, "sidestep_m", 0.05, 5, &rules->sidestep_m, error) &&
           json_get_number(section, "max_tracks", 1, MAX_PEOPLE, &rules->max_tracks, error) &&
           json_get_number(section, "max_people", 0, MAX_PEOPLE, &rules->max_people, error) &&
           json_get_array(section, "entrances", &rules->entrances, error) &&
           json_get_array(section, "exits", &rules->exits, error);
}

bool walking_rules_read(const Site *site, WalkingRules *rules, Error *error)
{
    *rules = (WalkingRules){.speeds = {1.3, 0.25},
                            .least_speed_m_per_s = 0.15,
                            .speed_steps = 3,
                            .separation_m = 0.3,
                            .sidestep_m = 0.3,
                            .max_tracks = 10000,
                            .max_people = 20000};
    const cJSON *section = json_member(site->document, "concourse");
    return !section || read_section(section, rules, error) || error_prefix(error, "concourse");
}

float walking_rules_draw_speed(const WalkingRules *rules, Random *random)
{
    double speed;
    do
        speed = rules->speeds.mean_m_per_s + rules->speeds.spread_m_per_s * random_normal(random);
    while (speed <= rules->least_speed_m_per_s);
    return (float)speed;
}
