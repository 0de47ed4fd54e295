/*
 * A parallel for-loop over a fixed set of threads, of which the caller is one. One thread at a
 * time may use a pool, and a task must not use the pool that runs it. Tasks run in no fixed
 * order, so each writes only to what its index owns.
 */
#pragma once

#include <glib.h>

typedef struct Pool Pool;
typedef void PoolTask(void *context, size_t index);

/* 0 threads means one per processor. */
Pool *pool_create(size_t threads);
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

/* Returns when all `count` tasks are done. A NULL pool runs them on the calling thread. */
void pool_run(Pool *pool, size_t count, PoolTask *task, void *context);
