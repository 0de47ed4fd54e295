#include "tools/throng/file_flags.h"

#include "tools/throng/command.h"

const GOptionEntry *file_flags_entries(FileFlags *flags)
{
    flags->options.note = command_note;
    return flags->entries;
}

void file_flags_clear(FileFlags *flags)
{
    *flags = (FileFlags){0};
}
