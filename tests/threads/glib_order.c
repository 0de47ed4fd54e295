/*
 * ThreadSanitizer cannot see the atomics inside GLib, so it would take for a race whatever GLib's
 * locks and counted objects put in order. These wrappers tell it of that order.
 */
#include <glib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __real_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);
void __real_g_mutex_lock(GMutex *mutex);
void __wrap_g_mutex_lock(GMutex *mutex);
void __real_g_mutex_unlock(GMutex *mutex);
void __wrap_g_mutex_unlock(GMutex *mutex);
gboolean __real_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end_us);
gboolean __wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end_us);

static _Thread_local GDestroyNotify wanted;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    wanted(box);
}

void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    wanted = clear;
    __tsan_release(box);
    __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

gboolean __wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end_us)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(condition, mutex, end_us);
    __tsan_acquire(mutex);
    return signalled;
}
