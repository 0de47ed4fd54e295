/* throng, the command-line tool: finds the subcommand and reports how it ended. */
#include <cblas.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "tools/throng/command.h"

#define ENTRY(name) extern const Command name##_command;
#include "commands.inc"
#undef ENTRY

static const Command *const commands[] = {
#define ENTRY(name) &name##_command,
#include "commands.inc"
#undef ENTRY
    NULL};

static void print_usage(FILE *output)
{
    fputs("Usage: throng COMMAND [OPTION...]\n\nCommands:\n", output);
    for (const Command *const *command = commands; *command; command++)
        fprintf(output, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`throng COMMAND --help` gives its options and an example.\n", output);
}

static Status run(const Command *command, char **words)
{
    Error error = {""};
    Status status = command->run(command, words, &error);
    command_progress("", 1);
    if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        error_format(&error, "could not write the output: %s", g_strerror(errno));
        status = STATUS_FAILED;
    }
    if (status != STATUS_OK)
        fprintf(stderr, "throng %s: %s\n", command->name, error.message);
    if (status == STATUS_WRONG_CALL)
        fprintf(stderr, "Try `throng %s --help`.\n", command->name);
    return status;
}

int main(int argc, char **argv)
{
    /* Arguments and help are UTF-8; numbers stay in the C locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    openblas_set_num_threads(1);

    const char *name = argc > 1 ? argv[1] : "";
    for (const Command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return (int)run(*command, argv + 1);
    if (strcmp(name, "--version") == 0) {
        puts("throng " THRONG_VERSION);
        return STATUS_OK;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, name)) {
        print_usage(stdout);
        return STATUS_OK;
    }
    if (*name)
        fprintf(stderr, "throng: there is no command \"%s\"\n\n", name);
    print_usage(stderr);
    return STATUS_WRONG_CALL;
}
