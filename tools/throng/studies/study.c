#include "tools/throng/studies/study.h"

#include <string.h>

#define ENTRY(name) extern const Study name##_study;
#include "studies.inc"
#undef ENTRY

const Study *const studies[] = {
#define ENTRY(name) &name##_study,
#include "studies.inc"
#undef ENTRY
    NULL};

const Study *study_find(const char *name, Error *error)
{
    for (const Study *const *study = studies; *study; study++)
        if (strcmp((*study)->name, name) == 0)
            return *study;
    error_set(error, "there is no study \"%s\"; --studies lists them", name);
    return NULL;
}
