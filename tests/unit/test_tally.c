/* A tally of one sensor, beside a plain list of all that it was told. */
#include <math.h>

#include "base/random.h"
#include "sim/tally.h"
#include "tests/support/support.h"

enum { TALLY_MEMBERS = 3 };

typedef struct {
    double time_s; /* at which it ended */
    float changes[TALLY_MEMBERS];
} Event;

typedef struct {
    Site *site;
    Tally *tally;
    ARRAY(Event) events;
    Random random;
    double now_s;
} Ledger;

static Ledger ledger_create(int seed)
{
    Site *site =
        test_site("{'id': 's', 'places': [{'id': 'g', 'gate': true}], 'sensors': [{'id': 'in', "
                  "'kind': 'flow', 'from': 'outside', 'to': 'g', 'interval_s': 60}]}");
    return (Ledger){.site = site,
                    .tally = tally_create(site, TALLY_MEMBERS),
                    .random = {(uint64_t)seed},
                    .now_s = 1.8e9};
}

static void ledger_clear(Ledger *ledger)
{
    tally_free(ledger->tally);
    site_free(ledger->site);
    ARRAY_CLEAR(&ledger->events);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)

static Event random_event(Ledger *ledger)
{
    Event event = {.time_s = ledger->now_s};
    for (size_t member = 0; member < TALLY_MEMBERS; member++)
        event.changes[member] = (float)random_below(&ledger->random, 9) - 3;
    return event;
}

static void record_event(Ledger *ledger)
{
    double from_s = ledger->now_s;
    ledger->now_s += 0.5 + 20 * random_exponential(&ledger->random);
    ARRAY_PUSH(&ledger->events, random_event(ledger));
    tally_record(ledger->tally, 0, from_s, ledger->now_s, ARRAY_LAST(&ledger->events).changes);
}

static void assert_sum_since(const Ledger *ledger, double from_s)
{
    float sums[TALLY_MEMBERS];
    ck_assert(tally_sum(ledger->tally, 0, from_s, ledger->now_s, sums));
    for (size_t member = 0; member < TALLY_MEMBERS; member++) {
        double expected = 0;
        ARRAY_EACH (event, &ledger->events)
            expected += event->time_s > from_s ? event->changes[member] : 0;
        ck_assert_near(sums[member], expected, 0.01);
    }
}

/* Goes on with a copy, or with one loaded from an archive. */
static void replace_tally(Ledger *ledger, bool by_archive)
{
    Tally *next = by_archive ? tally_create(ledger->site, TALLY_MEMBERS)
                             : tally_copy(ledger->tally, TALLY_MEMBERS);
    if (by_archive) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        Archive archive = archive_for_saving(bytes);
        tally_transfer(ledger->tally, &archive);
        archive = archive_for_loading(bytes->data, bytes->len);
        tally_transfer(next, &archive);
        ck_assert(!archive.failed);
    }
    tally_free(ledger->tally);
    ledger->tally = next;
}

START_TEST(a_tally_is_exact_from_its_mark_however_late_the_reading)
{
    g_auto(Ledger) ledger = ledger_create(_i);
    double start_s = ledger.now_s, mark_s = start_s;
    for (int reading = 0; reading < 100; reading++) {
        uint32_t most_steps = random_below(&ledger.random, 4) ? 4 : 80;
        for (uint32_t steps = 1 + random_below(&ledger.random, most_steps); steps > 0; steps--)
            record_event(&ledger);
        replace_tally(&ledger, reading % 2);
        assert_sum_since(&ledger, mark_s);

        ARRAY_PUSH(&ledger.events, random_event(&ledger));
        tally_correct(ledger.tally, 0, mark_s, ledger.now_s, ARRAY_LAST(&ledger.events).changes);
        assert_sum_since(&ledger, mark_s);
        if (ledger.now_s - start_s < TALLY_REACH_S)
            assert_sum_since(&ledger, start_s);
        else
            ck_assert(tally_holds(ledger.tally, 0, ledger.now_s - TALLY_REACH_S));
        mark_s = ledger.now_s;
        tally_mark(ledger.tally, 0, mark_s);
    }
}
END_TEST

START_TEST(any_window_of_a_tally_adds_up_and_takes_its_correction)
{
    g_auto(Ledger) ledger = ledger_create(_i);
    double start_s = ledger.now_s;
    for (int step = 0; step < 600; step++) {
        record_event(&ledger);
        double held_s = fmin(ledger.now_s - start_s, TALLY_REACH_S);
        double from_s = ledger.now_s - held_s * (0.1 + 0.9 * random_uniform(&ledger.random));
        double to_s = from_s + (ledger.now_s - from_s) * (0.5 + random_uniform(&ledger.random) / 2);
        float early[TALLY_MEMBERS], late[TALLY_MEMBERS], whole[TALLY_MEMBERS];
        ck_assert(tally_sum(ledger.tally, 0, from_s, (from_s + to_s) / 2, early));
        ck_assert(tally_sum(ledger.tally, 0, (from_s + to_s) / 2, to_s, late));
        Event correction = random_event(&ledger);
        tally_correct(ledger.tally, 0, from_s, to_s, correction.changes);
        tally_sum(ledger.tally, 0, from_s, to_s, whole);
        for (size_t i = 0; i < TALLY_MEMBERS; i++)
            ck_assert_near(whole[i], early[i] + late[i] + correction.changes[i], 0.01);
    }
}
END_TEST

START_TEST(a_tally_starts_afresh_after_a_gap)
{
    g_auto(Ledger) ledger = ledger_create(1);
    ck_assert(!tally_holds(ledger.tally, 0, ledger.now_s));
    record_event(&ledger);
    double resumed_s = ledger.now_s += 100;
    record_event(&ledger);
    assert_sum_since(&ledger, resumed_s);
    float sums[TALLY_MEMBERS];
    ck_assert(!tally_sum(ledger.tally, 0, resumed_s - 1, ledger.now_s, sums));
}
END_TEST

START_TEST(round_intervals_are_exact_with_no_mark_however_bunched_the_flow)
{
    g_autoptr(Site) site = test_site("{'id': 's', 'places': [{'id': 'a'}], 'sensors': [{'id': 'f', "
                                     "'kind': 'footfall', 'place': 'a', 'interval_s': 3600}]}");
    Tally *tally = tally_create(site, 1);
    Random random = random_stream(9, (uint64_t)_i);
    const double steps_s[] = {1, 60, 400};
    double step_s = steps_s[_i];
    float passed = 0;
    for (int step = 1; step * step_s <= 6 * HOUR_S; step++) {
        double to_s = step * step_s;
        float change = fmod(to_s, HOUR_S) < 900 ? (float)random_below(&random, 50) : 0;
        tally_record(tally, 0, to_s - step_s, to_s, &change);
        passed += change;
        if (fmod(to_s, HOUR_S) == 0) {
            float sum = 0;
            ck_assert(tally_sum(tally, 0, to_s - HOUR_S, to_s, &sum));
            ck_assert_near(sum, passed, 0);
            passed = 0;
        }
    }
    tally_free(tally);
}

TEST_SUITE(tally, tests)
{
    tcase_add_loop_test(tests, round_intervals_are_exact_with_no_mark_however_bunched_the_flow, 0,
                        3);
    tcase_add_loop_test(tests, a_tally_is_exact_from_its_mark_however_late_the_reading, 0, 4);
    tcase_add_loop_test(tests, any_window_of_a_tally_adds_up_and_takes_its_correction, 0, 2);
    tcase_add_test(tests, a_tally_starts_afresh_after_a_gap);
}
