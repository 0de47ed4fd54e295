#include "base/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct Pool {
    pthread_t *workers;
    size_t worker_count;
    atomic_size_t next_index;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work_posted, workers_idle;
    PoolTask *task;
    void *context;
    size_t count;
    size_t busy_workers;
    bool stopping;
};

static void run_tasks(Pool *pool)
{
    for (size_t i; (i = atomic_fetch_add(&pool->next_index, 1)) < pool->count;)
        pool->task(pool->context, i);
}

static void *work(void *argument)
{
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (atomic_load(&pool->next_index) >= pool->count) {
            pthread_cond_wait(&pool->work_posted, &pool->lock);
            continue;
        }
        pool->busy_workers++;
        pthread_mutex_unlock(&pool->lock);
        run_tasks(pool);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy_workers == 0)
            pthread_cond_signal(&pool->workers_idle);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Pool *pool_create(size_t threads)
{
    Pool *pool = g_new0(Pool, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_posted, NULL);
    pthread_cond_init(&pool->workers_idle, NULL);

    size_t wanted = (threads ? threads : g_get_num_processors()) - 1;
    pool->workers = g_new(pthread_t, wanted);
    while (pool->worker_count < wanted &&
           pthread_create(&pool->workers[pool->worker_count], NULL, work, pool) == 0)
        pool->worker_count++;
    return pool;
}

void pool_free(Pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);

    pthread_cond_destroy(&pool->workers_idle);
    pthread_cond_destroy(&pool->work_posted);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool->workers);
    g_free(pool);
}

void pool_run(Pool *pool, size_t count, PoolTask *task, void *context)
{
    if (!pool || pool->worker_count == 0 || count < 2) {
        for (size_t i = 0; i < count; i++)
            task(context, i);
        return;
    }

    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    atomic_store(&pool->next_index, 0);
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);

    run_tasks(pool);

    pthread_mutex_lock(&pool->lock);
    while (pool->busy_workers)
        pthread_cond_wait(&pool->workers_idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
