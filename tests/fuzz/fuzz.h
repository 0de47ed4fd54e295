/*
 * libFuzzer's way into each parser. A function named fuzz_NAME in this folder is the target NAME.
 * Beyond what the sanitizers catch, a target checks that whatever was accepted keeps the promises
 * of its header.
 */
#pragma once

#include "base/json.h"

#define FUZZ_FOLDER "build/fuzz" /* for the files that targets write */
#define FUZZ_NOW_S 1777622400.0

#define ENTRY(name) void fuzz_##name(const char *data, size_t size);
#include "fuzz_targets.inc"
#undef ENTRY

/* For the refusals, which nobody reads. */
extern Error refusal;

/* The path of a file with that content, until the next call. */
const char *as_file(const char *data, size_t size);

/* JSON written with ' for ". */
cJSON *json_of(const char *text);
