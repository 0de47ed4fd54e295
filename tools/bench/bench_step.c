/* A whole step of the twin at stadium scale. */
#include "tools/bench/bench.h"
#include "tools/bench/stadium.h"

bool step_benchmark(Error *error)
{
    Cost cost;
    if (!stadium_write("usual", STADIUM_USUAL, error) ||
        !bench_run(NULL, error,
                   "throng simulate usual.json --model usual.model --start 2026-06-01T12:00:00Z "
                   "--duration 10m > usual.csv") ||
        !bench_run(&cost, error,
                   "throng replay usual.json usual.csv --model usual.model --members 128"))
        return false;
    bench_report((Figure){"Start, then ten steps", cost.wall_s, "s", 0, 0});
    return true;
}
