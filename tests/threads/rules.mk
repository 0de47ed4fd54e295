ifeq ($(FLAVOUR),threads)
$(PROGRAMS): $(call objects_of,tests/threads/glib_order.c)
$(PROGRAMS): LIBRARIES += $(addprefix -Xlinker --wrap=,g_atomic_rc_box_release_full g_mutex_lock \
	g_mutex_unlock g_cond_wait_until)
endif
