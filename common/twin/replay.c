#include "twin/replay.h"

#include <math.h>

size_t replay_run(Twin *twin, const Observations *observations, double every_s, ReplayLook *look,
                  void *context)
{
    const Observation *items = observations->list.items;
    size_t count = observations->list.count;
    if (count == 0)
        return 0;

    size_t unused = 0, next = 0;
    for (int64_t tick = (int64_t)ceil(items[0].time_s / every_s);; tick++) {
        double time_s = (double)tick * every_s;
        if (time_s > items[count - 1].time_s)
            return unused;
        size_t first = next;
        while (next < count && items[next].time_s <= time_s)
            next++;
        unused += twin_step(twin, time_s, items + first, next - first);
        if (!look(twin, context))
            return unused;
    }
}
