/*
 * ThreadSanitizer cannot see the atomics inside GLib, so it would take the freeing of every shared,
 * counted object for a race. This tells it that each release comes before the last one's clearing.
 */
#include <glib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __real_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);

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
