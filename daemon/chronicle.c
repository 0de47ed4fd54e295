#include "daemon/chronicle.h"

#include <math.h>

static bool is_sound(const StoredEstimates *rows, const Site *site)
{
    ARRAY_EACH (row, rows)
        if (!isfinite(row->mean + row->p05 + row->p50 + row->p95))
            return false;
    return rows->count == site->zones.count + 1;
}

static double cell_of(const StoredEstimates *rows)
{
    return estimates_cell_start_s(rows->items[0].time_s, rows->items[0].span_s);
}

bool chronicle_note(Chronicle *chronicle, const Setup *setup, const Twin *twin)
{
    if (isnan(twin_time_s(twin)))
        return true;
    StoredEstimates rows = {0};
    estimates_of_twin(twin, &rows);
    if (!is_sound(&rows, setup->site)) {
        ARRAY_CLEAR(&rows);
        return false;
    }
    if (chronicle->setup != setup || cell_of(&chronicle->rows) != cell_of(&rows)) {
        chronicle_flush(chronicle);
        chronicle->setup = setup_ref(setup);
    }
    ARRAY_CLEAR(&chronicle->rows);
    chronicle->rows = rows;
    return true;
}

void chronicle_flush(Chronicle *chronicle)
{
    Error error;
    if (chronicle->rows.count && !estimates_write(chronicle->store, &chronicle->rows, &error))
        log_limited(&chronicle->warnings, "cannot store an estimate: %s", error.message);
    ARRAY_CLEAR(&chronicle->rows);
    g_clear_pointer(&chronicle->setup, setup_unref);
}
