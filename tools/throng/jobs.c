#include "tools/throng/jobs.h"

#include <pthread.h>
#include <stdatomic.h>

#include "tools/throng/command.h"

typedef struct {
    Job *job;
    void *context;
    atomic_bool failed;
    pthread_mutex_t lock; /* over the two below */
    JobProgress *progress;
    Error *error;
} Batch;

static void run_one(void *context, size_t index)
{
    Batch *batch = context;
    Error error;
    bool failed = !batch->failed && !batch->job(batch->context, index, &error);
    pthread_mutex_lock(&batch->lock);
    if (failed && !atomic_exchange(&batch->failed, true))
        *batch->error = error;
    command_progress(batch->progress->label,
                     (double)++batch->progress->done / (double)batch->progress->total);
    pthread_mutex_unlock(&batch->lock);
}

bool jobs_run(Pool *pool, size_t count, Job *job, void *context, JobProgress *progress,
              Error *error)
{
    Batch batch = {job, context, false, PTHREAD_MUTEX_INITIALIZER, progress, error};
    pool_run(pool, count, run_one, &batch);
    return !batch.failed;
}
