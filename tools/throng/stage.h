/* The demo's private Mosquitto and throngd, on loopback, with their files in a temporary folder. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *site_path, *model_path; /* the model may be NULL */
    int http_port;                      /* 0: any that is free */
} StageOptions;

/* A zeroed one is empty. */
typedef struct {
    char *broker_url, *http_url;
    char *token; /* an operator's */
    /* Private. */
    char *folder;
    GPid broker, daemon;
} Stage;

/* Returns once the daemon is subscribed. Both end with this process, however it ends. */
bool stage_open(Stage *stage, StageOptions options, Error *error);

/* Fails if either has ended. */
bool stage_check(Stage *stage, Error *error);

/* Stops them, and removes their files. */
void stage_clear(Stage *stage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, stage_clear)

/* The folder that this program is in. */
char *stage_program_folder(void);
