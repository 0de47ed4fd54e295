/* Runs the target that FUZZ_TARGET names, and mutates JSON without breaking its syntax. */
#include <cblas.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/random.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

Error refusal;

static void (*target)(const char *data, size_t size);
static int input_file;

const char *as_file(const char *data, size_t size)
{
    static char path[32];
    g_assert(ftruncate(input_file, 0) == 0 && pwrite(input_file, data, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", input_file);
    return path;
}

cJSON *json_of(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return json_parse(json, strlen(json), &refusal);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
#define ENTRY(name) target = g_strcmp0(#name, g_getenv("FUZZ_TARGET")) == 0 ? fuzz_##name : target;
#include "fuzz_targets.inc"
#undef ENTRY
    if (!target)
        g_error("FUZZ_TARGET names no target");
    openblas_set_num_threads(1);
    input_file = memfd_create("input", 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target((const char *)data, size);
    return 0;
}

/* Goes down from the top, so that a long list of numbers does not draw all the picks. */
static cJSON *pick_member(cJSON *root, Random *random, cJSON **parent)
{
    cJSON *item = root;
    do {
        *parent = item;
        item =
            cJSON_GetArrayItem(item, (int)random_below(random, (uint32_t)cJSON_GetArraySize(item)));
    } while (item->child && random_below(random, 8));
    return item;
}

static void change_one_member(cJSON *root, Random *random)
{
    static const char *const odd[] = {"0",    "-1",    "0.5", "1",    "1e-30", "1e-300",
                                      "255",  "65536", "3e9", "1e30", "-1e30", "1e300",
                                      "null", "true",  "''",  "[]",   "{}",    "[[]]"};
    cJSON *parent = NULL, *other = pick_member(root, random, &parent);
    cJSON *item = pick_member(root, random, &parent);
    uint32_t way = random_below(random, 8);
    cJSON *added = way == 0   ? NULL
                   : way <= 2 ? cJSON_Duplicate(way == 1 ? item : other, true)
                              : json_of(odd[random_below(random, G_N_ELEMENTS(odd))]);
    if (added && item->string)
        cJSON_AddItemToObject(parent, item->string, added);
    else if (added)
        cJSON_AddItemToArray(parent, added);
    if (way != 1)
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, item));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    Random random = {seed};
    g_autoptr(cJSON) root =
        random_below(&random, 2) ? json_parse((char *)data, size, &(Error){""}) : NULL;
    if (!root || !root->child)
        return LLVMFuzzerMutate(data, size, max_size);
    change_one_member(root, &random);
    g_autofree char *text = cJSON_PrintUnformatted(root);
    size = text ? MIN(strlen(text), max_size) : 0;
    if (size)
        memcpy(data, text, size);
    return size;
}
