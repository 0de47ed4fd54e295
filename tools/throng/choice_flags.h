/* What the commands that put a choice model's odds on some visits have in common. */
#pragma once

#include "learn/choice/chooser.h"
#include "tools/throng/command.h"

typedef struct {
    Site *site;
    Routes *routes;
    Choice *choice;
    Chooser *chooser;
    Visits visits;
} ChoiceFlags;

/* Parses SITE, --model, --visits and the command's `own` options (or NULL), and reads the files. */
Status choice_flags_load(ChoiceFlags *flags, const Command *command, char **words,
                         const GOptionEntry *own, Error *error);
void choice_flags_clear(ChoiceFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChoiceFlags, choice_flags_clear)
