#include <math.h>

#include "tests/support/support.h"

static const char *const refused[][2] = {
    {"", "empty"},
    {"{\"a\": 1} x", "line 1, column 10"},
    {"[1,\n 2,]", "line 2"},
    {"\"\xff\"", "not UTF-8"},
    {"\"a\\u0000b\"", "\\u escape"},
    {"\"a\\uZZZZb\"", "\\u escape"},
};

START_TEST(what_cjson_would_alter_is_refused)
{
    Error error;
    ck_assert(!json_parse(refused[_i][0], strlen(refused[_i][0]), &error));
    ck_assert_contains(error.message, refused[_i][1]);
}

START_TEST(parsing_keeps_within_its_length)
{
    Error error;
    g_autoptr(cJSON) number = json_parse("123456", 3, &error);
    ck_assert_double_eq(number->valuedouble, 123);
    g_autoptr(cJSON) text = json_parse("\"\\\\u0000\" \n", 11, &error);
    ck_assert_str_eq(text->valuestring, "\\u0000");
    ck_assert(!json_parse("\"a\0b\"", 5, &error));
}

START_TEST(getters_keep_defaults_and_name_the_key)
{
    g_autoptr(cJSON) object = test_json("{'n': 5, 'none': null, 'huge': 1e999, 'text': '5'}");
    Error error;
    double value = 7;
    ck_assert(json_get_number(object, "none", 0, 9, &value, &error) && value == 7);
    ck_assert(json_get_number(object, "N", 0, 9, &value, &error) && value == 7);
    ck_assert(json_get_number(object, "n", 0, 9, &value, &error) && value == 5);
    ck_assert(!json_get_number(object, "n", 0, 4, &value, &error));
    ck_assert_str_eq(error.message, "\"n\" is 5, but must be from 0 to 4");
    ck_assert(!json_get_number(object, "huge", 0, INFINITY, &value, &error));
    ck_assert(!json_get_number(object, "text", 0, 9, &value, &error));
    ck_assert(!json_require(object, "none", &error));
}

START_TEST(unknown_and_repeated_keys_are_refused)
{
    g_autoptr(cJSON) object = test_json("{'a': 1, 'b': 2, 'a': 3}");
    Error error;
    ck_assert(!json_check_keys(object, JSON_KEYS("a"), &error));
    ck_assert_contains(error.message, "unknown key \"b\"");
    ck_assert(!json_check_keys(object, JSON_KEYS("a", "b"), &error));
    ck_assert_contains(error.message, "\"a\" is given twice");
}

START_TEST(numbers_are_written_short)
{
    g_autoptr(cJSON) object = cJSON_CreateObject();
    json_add_floats(object, "f", (float[]){0.1F, 3}, 2);
    json_add_rounded(object, "r", -0.001);
    json_add_rounded(object, "x", NAN);
    g_autofree char *text = cJSON_PrintUnformatted(object);
    ck_assert_str_eq(text, "{\"f\":[0.1,3],\"r\":0,\"x\":null}");
}

TEST_SUITE(json, tests)
{
    tcase_add_loop_test(tests, what_cjson_would_alter_is_refused, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tests, parsing_keeps_within_its_length);
    tcase_add_test(tests, getters_keep_defaults_and_name_the_key);
    tcase_add_test(tests, unknown_and_repeated_keys_are_refused);
    tcase_add_test(tests, numbers_are_written_short);
}
