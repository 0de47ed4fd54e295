/* From publishing a reading on the demo site to receiving the estimate that it made, over MQTT. */
#include "tools/bench/live/live.h"

enum { READINGS = 400 };

static bool hear(Live *live, double time_s, void *context, Error *error)
{
    (void)context;
    return live_hear(live, time_s, error);
}

bool latency_benchmark(Error *error)
{
    g_auto(Live) live = {0};
    return live_open_demo(&live, error) && live_hear(&live, live.time_s, error) &&
           live_report_delays(&live, READINGS, hear, NULL,
                              (Figure){"reading published to estimate received", .at_most = 50},
                              error);
}
