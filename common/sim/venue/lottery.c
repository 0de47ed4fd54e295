#include "sim/venue/lottery.h"

/* Each short column is topped up from a full one, which may then be short itself. */
static void level_columns(Lot *columns, double *fill, size_t count)
{
    size_t full = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t lacking = i; lacking <= i && fill[lacking] < 1; lacking = full) {
            while (full < count && fill[full] <= 1)
                full++;
            if (full == count)
                return;
            columns[lacking].own_chance = (uint32_t)(fill[lacking] * 0x1p32);
            columns[lacking].other = columns[full].own;
            fill[full] -= 1 - fill[lacking];
            fill[lacking] = 1;
        }
}

Lottery lots_add(Lots *lots, const Options *options)
{
    Lottery lottery = {(uint32_t)lots->columns.count, 0};
    double total = 0;
    ARRAY_EACH (option, options)
        if (option->weight > 0) {
            uint16_t place = (uint16_t)option->place;
            ARRAY_PUSH(&lots->columns, (Lot){UINT32_MAX, place, place});
            ARRAY_PUSH(&lots->weights, option->weight);
            total += option->weight;
            lottery.lot_count++;
        }
    if (lottery.lot_count == 0)
        return lottery;
    g_autofree double *fill = g_new(double, lottery.lot_count);
    for (size_t i = 0; i < lottery.lot_count; i++)
        fill[i] = (double)lots->weights.items[lottery.first_lot + i] * lottery.lot_count / total;
    level_columns(lots->columns.items + lottery.first_lot, fill, lottery.lot_count);
    return lottery;
}

void lots_clear(Lots *lots)
{
    ARRAY_CLEAR(&lots->columns);
    ARRAY_CLEAR(&lots->weights);
}
