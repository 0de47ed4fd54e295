#include "learn/choice/sequences.h"

#include <math.h>

#include "base/table.h"
#include "feed/files/reader.h"

#define VISIT_GAP_S (4.0 * HOUR_S)
#define LONE_SIGHTING_S (10.0 * MINUTE_S) /* the gap to assume where there is none to go by */

typedef struct {
    uint32_t visitor, zone;
    double time_s;
} Sighting;

typedef ARRAY(Sighting) Sightings;

static int compare_sightings(const void *a, const void *b)
{
    const Sighting *left = a, *right = b;
    return left->visitor != right->visitor ? COMPARE(left->visitor, right->visitor)
                                           : COMPARE(left->time_s, right->time_s);
}

static uint32_t number_of(GHashTable *numbers, const char *visitor)
{
    if (!g_hash_table_contains(numbers, visitor))
        g_hash_table_insert(numbers, g_strdup(visitor),
                            GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, visitor));
}

static bool read_sightings(const char *path, const Site *site, Sightings *sightings, Error *error)
{
    g_autoptr(Table) table = table_open(path, error);
    if (!table || !table_find_header(table, TABLE_COLUMNS("visitor", "time", "zone"), error))
        return false;
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(Names) zones = names_create();
    for (uint32_t i = 0; i < site->zones.count; i++)
        names_add_item(&zones, site->zones.items[i].id, site->zones.items[i].name, i);
    int visitor = table_column(table, "visitor");
    int time = table_column(table, "time");
    int zone = table_column(table, "zone");
    while (table_next(table)) {
        Sighting sighting = {.visitor = number_of(numbers, table_text(table, visitor)),
                             .zone = names_find(&zones, table_text(table, zone))};
        if (!*table_text(table, visitor))
            return table_fail(table, error, "the visitor is missing");
        if (!table_time(table, time, site->calendar.zone, &sighting.time_s, error))
            return false;
        ARRAY_PUSH(sightings, sighting);
    }
    return table_finish(table, error);
}

/* From one sighting to the next, if that is of the same outing; otherwise NAN. */
static double gap_after_s(const Sightings *sightings, size_t index)
{
    if (index + 1 >= sightings->count)
        return NAN;
    const Sighting *sighting = &sightings->items[index];
    double gap_s = sighting[1].time_s - sighting->time_s;
    return sighting[1].visitor == sighting->visitor && gap_s <= VISIT_GAP_S ? gap_s : NAN;
}

static void add_spell(const Sightings *sightings, size_t index, Spells *spells)
{
    const Sighting *sighting = &sightings->items[index];
    double before_s = index ? gap_after_s(sightings, index - 1) : NAN;
    double after_s = gap_after_s(sightings, index);
    double usual_s = isnan(before_s) && isnan(after_s) ? LONE_SIGHTING_S : fmin(before_s, after_s);
    bool first = isnan(before_s) || sighting[-1].zone == SITE_NONE;
    bool last = isnan(after_s) || sighting[1].zone == SITE_NONE;
    Spell spell = {sighting->zone, sighting->time_s - (first ? usual_s : before_s) / 2,
                   sighting->time_s + (last ? usual_s : after_s) / 2, first};
    if (!first && spells->count && ARRAY_LAST(spells).zone == spell.zone)
        ARRAY_LAST(spells).to_s = spell.to_s;
    else
        ARRAY_PUSH(spells, spell);
}

bool sequences_read(const Site *site, const FitOptions *options, Spells *spells, Error *error)
{
    const char *path = options->sequences_path;
    Sightings sightings = {0};
    bool read = read_sightings(path, site, &sightings, error);
    ARRAY_SORT(&sightings, compare_sightings);
    size_t outside = 0;
    for (size_t i = 0; read && i < sightings.count; i++)
        if (sightings.items[i].zone == SITE_NONE)
            outside++;
        else
            add_spell(&sightings, i, spells);
    if (outside)
        fit_note(options, "%s: %zu of %zu rows name no zone of the site, and count as outside it",
                 path, outside, sightings.count);
    ARRAY_CLEAR(&sightings);
    return read &&
           (spells->count || error_set(error, "%s: no row names one of the site's zones", path));
}
