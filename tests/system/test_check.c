#include "tests/support/notes.h"
#include "tests/support/support.h"

#define ROOM "'id': 'room', 'timezone': 'UTC', 'places': [{'id': 'door', 'gate': true}]"
#define BEAM(keys) ", 'sensors': [{'id': 'beam', 'kind': 'footfall', 'place': 'door'" keys "}]"
#define MODEL(keys)                                                                                \
    "{'format': 'throng-model', 'version': 1, 'site': 'room', 'model': 'venue'" keys "}"

static const struct {
    const char *site, *model, *flags;
    int status;
    const char *message;
} calls[] = {
    {"{" ROOM BEAM("") "}", MODEL(""), "--strict", 0, ""},
    {"{" ROOM "}", MODEL(""), "", 0, "warning: the gate \"door\" has no counter"},
    {"{" ROOM "}", MODEL(""), "--strict", 1, "site.json: has warnings"},
    {"{" ROOM ", 'model': 'harbour'}", MODEL(""), "", 1, "site.json: \"model\" is \"harbour\""},
    {"{" ROOM ", 'privacy': {'show_tracks': 1}}", MODEL(""), "", 1, "privacy: \"show_tracks\""},
    {"{" ROOM BEAM(", 'source': {'preset': 'abacus'}") "}", MODEL(""), "", 1, "abacus"},
    {"{" ROOM "}", MODEL(", 'habits': {'leaving': 1}"), "", 1, "room.model: the model's habits"},
};

START_TEST(every_layers_part_of_the_site_and_the_model_is_checked)
{
    g_auto(Outcome) checked =
        test_throng("check %s --model %s %s", test_quoted_file("site.json", calls[_i].site),
                    test_quoted_file("room.model", calls[_i].model), calls[_i].flags);
    ck_assert_msg(checked.status == calls[_i].status, "%s", checked.err);
    ck_assert_contains(checked.err, calls[_i].message);
    if (checked.status == 0)
        ck_assert_contains(checked.out, "room: a venue site with 1 place, 1 gate, 0 paths");
}
END_TEST

TEST_SUITE(check, tests)
{
    tcase_add_loop_test(tests, every_layers_part_of_the_site_and_the_model_is_checked, 0,
                        G_N_ELEMENTS(calls));
}
