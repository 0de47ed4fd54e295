# The whole study takes minutes, so the unit tests call its parts.

$(OUT)/unit-tests: $(call objects_of,$(call sources_in,tools/throng/studies/bussim))
