#include "base/number.h"
#include "base/random.h"
#include "base/table.h"
#include "tests/support/support.h"

static Table *table_of(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return table_from_bytes("t.csv", bytes);
}

/* The sum of the column "the n", or false. */
static bool add_up(const char *text, double *sum, Error *error)
{
    g_autoptr(Table) table = table_of(text);
    if (!table_find_header(table, TABLE_COLUMNS("id", "the_n"), error))
        return false;
    for (*sum = 0; table_next(table);) {
        double value = 0;
        if (!table_number(table, table_column(table, "the_n"), &value, error))
            return false;
        *sum += value;
    }
    return table_finish(table, error);
}

static const char *const same_tables[] = {
    "id,the_n\na,1200\nb,0.5\n",
    "id,the_n\r\na,1200\r\nb,.5",
    "id,the_n\ra,1.2e3\rb,0.5\r",
    "\xef\xbb\xbf\"The N\";ID\n1.200;a\n0,5;b\n",
    "sep=\t\nA title, with a comma\n\nid\tthe-n\t\t\na\t1,200\t\t\n\t\t\t\nb\t0.5\n",
    "id | the_n\n\"a\n|\" | \u00a01\u202f200 \nb | 0.5\n",
    "id,the_n\na,\"1,200\"\n\xef\xbb\xbfid,the_n\nb,0.5\n",
    "id;the_n\na;1,200.75\nb;\u22120.25\n",
};

START_TEST(a_table_reads_the_same_however_it_was_saved)
{
    double sum = 0;
    Error error;
    ck_assert_ok(add_up(same_tables[_i], &sum, &error), &error);
    ck_assert_double_eq(sum, 1200.5);
}

static const char *const bad_tables[][2] = {
    {"", "t.csv: found no header row with the columns id, the_n"},
    {"id,the_n,THE N\n", "line 1: two columns are named"},
    {"id,the_n\na,1\nb,x\n", "line 3: the_n \"x\" is not a number"},
    {"id,the_n\na,0x10\n", "is not a number"},
    {"id,the_n\na,inf\n", "is not a number"},
    {"id,the_n\na,1,5\n", "line 2: more fields"},
    {"id,the_n\n\"a,1\nb,2\n", "line 2: a quoted field is never closed"},
    {"id,the_n\na,1\n\xe9,2\n", "line 3: not UTF-8"},
    {"id,the_n,c,d\na,1\rb,2\n", "line 2: line endings are mixed"},
    {"id;the_n\na;7\nb;1.200\n", "line 3: the_n \"1.200\" may have thousands or decimals"},
};

START_TEST(a_bad_table_names_its_line_and_cause)
{
    double sum = 0;
    Error error;
    ck_assert(!add_up(bad_tables[_i][0], &sum, &error));
    ck_assert_contains(error.message, bad_tables[_i][1]);
}

START_TEST(written_text_reads_back_and_is_no_formula)
{
    static const char *const texts[] = {"=1+1", "-x", "@a", "a,b", "say \"no\"", "two\nlines"};
    g_autofree char *file = NULL;
    size_t size = 0;
    FILE *output = open_memstream(&file, &size);
    fputs("n,text\n1,", output);
    table_write_text(output, texts[_i]);
    fclose(output);
    ck_assert(!strchr("=+-@", file[strlen("n,text\n1,")]));

    g_autoptr(Table) table = table_of(file);
    Error error;
    ck_assert(table_find_header(table, TABLE_COLUMNS("text"), &error) && table_next(table));
    ck_assert_str_eq(table_text(table, 1), texts[_i]);
}

START_TEST(times_in_the_repeated_hour_follow_the_row_before)
{
    g_autoptr(Table) table =
        table_of("t,n\n2026-10-25 02:20,1\n2026-10-25 02:50,1\n2026-10-25 02:20,1\n"
                 "2026-10-25 02:50,1\n2026-10-25 03:20,1\n2026-03-29 02:20,1\n");
    Error error;
    g_autoptr(GTimeZone) berlin = time_find_zone("Europe/Berlin", &error);
    ck_assert(table_find_header(table, TABLE_COLUMNS("t"), &error));
    double time_s = 0;
    for (int row = 0; row < 5; row++) {
        ck_assert(table_next(table) && table_time(table, 0, berlin, &time_s, &error));
        ck_assert_double_eq(time_s, test_time_s("2026-10-25T00:20:00Z") + row * 1800);
    }
    ck_assert(table_next(table) && !table_time(table, 0, berlin, &time_s, &error));
    ck_assert_contains(error.message, "line 7: a clock change skips");
}

START_TEST(numbers_round_as_strtod_does)
{
    Random random = random_stream(2, 0);
    for (int i = 0; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%.*f", (int)random_below(&random, 14),
                 random_normal(&random) * 1e4);
        double value = 0;
        if (!number_parse(text, &value) || value != g_ascii_strtod(text, NULL))
            ck_abort_msg("%s", text);
    }
}

TEST_SUITE(table, tests)
{
    tcase_add_loop_test(tests, a_table_reads_the_same_however_it_was_saved, 0,
                        G_N_ELEMENTS(same_tables));
    tcase_add_loop_test(tests, a_bad_table_names_its_line_and_cause, 0, G_N_ELEMENTS(bad_tables));
    tcase_add_loop_test(tests, written_text_reads_back_and_is_no_formula, 0, 6);
    tcase_add_test(tests, times_in_the_repeated_hour_follow_the_row_before);
    tcase_add_test(tests, numbers_round_as_strtod_does);
}
