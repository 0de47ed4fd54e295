#include "tests/support/support.h"

START_TEST(a_wide_file_of_hours_goes_in_with_its_zone)
{
    const char *path = test_file("wide.csv", "Date,Hour,\"Quay, North\",=Bridge,Total\n"
                                             "30/04/2022,23,7,na,7\n01/05/2022,0,1,2,3\n");
    g_auto(Outcome) outcome = test_throng("import counts %s --timezone Australia/Melbourne", path);
    ck_assert_str_eq(outcome.out, "time,sensor,value\n2022-04-30T14:00:00Z,\"Quay, North\",7\n"
                                  "2022-04-30T15:00:00Z,\"Quay, North\",1\n"
                                  "2022-04-30T15:00:00Z,'=Bridge,2\n");
    ck_assert_contains(outcome.err, "\"Total\"");

    g_auto(Outcome) zoneless = test_throng("import counts %s", path);
    ck_assert(zoneless.status == 1 && !*zoneless.out);
    ck_assert_contains(zoneless.err, "--timezone");
}

START_TEST(files_without_a_header_overlap_and_mark_starts)
{
    const char *later = test_file("later", "9,07/04/05,00:30:00,2\n9,07/04/05,01:00:00,3\n");
    const char *earlier = test_file("earlier", "9,07/04/05,00:00:00,1\n9,07/04/05,00:30:00,2\n");
    g_auto(Outcome) outcome =
        test_throng("import counts %s %s --columns sensor,date,time,value --timezone UTC "
                    "--date-order mdy --time-marks start --sensor 9=in",
                    later, earlier);
    ck_assert_str_eq(outcome.out, "time,sensor,value\n2005-07-04T00:30:00Z,in,1\n"
                                  "2005-07-04T01:00:00Z,in,2\n2005-07-04T01:30:00Z,in,3\n");
}

START_TEST(a_site_gives_the_ids_and_the_zone)
{
    const char *site = test_file(
        "site.json", "{\"id\": \"t\", \"timezone\": \"Asia/Tokyo\", \"places\": [{\"id\": "
                     "\"quay-north\"}], \"sensors\": [{\"id\": \"c1\", \"kind\": \"footfall\", "
                     "\"place\": \"quay-north\", \"interval_s\": 3600}]}");
    g_auto(Outcome) outcome =
        test_throng("import counts %s --site %s --decimal comma",
                    test_file("wide.csv", "Date;Hour;Quay (North)\n1-Jan-13;9;1.200\n"), site);
    ck_assert_str_eq(outcome.out, "time,sensor,value\n2013-01-01T01:00:00Z,c1,1200\n");
}

START_TEST(a_bad_flag_is_a_wrong_call)
{
    static const char *const flags[] = {"--timezone", "--date-order", "--decimal", "--time-marks",
                                        "--interval"};
    g_auto(Outcome) outcome = test_throng("import counts file %s what", flags[_i]);
    ck_assert_int_eq(outcome.status, 2);
    ck_assert_contains(outcome.err, flags[_i]);
}

TEST_SUITE(import_counts, tests)
{
    tcase_add_test(tests, a_wide_file_of_hours_goes_in_with_its_zone);
    tcase_add_test(tests, files_without_a_header_overlap_and_mark_starts);
    tcase_add_test(tests, a_site_gives_the_ids_and_the_zone);
    tcase_add_loop_test(tests, a_bad_flag_is_a_wrong_call, 0, 5);
}
