ifeq ($(FLAVOUR),threads)
$(PROGRAMS): $(call objects_of,tests/threads/counted.c)
$(PROGRAMS): LIBRARIES += -Wl,--wrap=g_atomic_rc_box_release_full
endif
