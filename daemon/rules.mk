# `throng` talks to brokers the way the daemon does, and the unit tests reach its pure parts.
THRONG_OBJECTS += $(call objects_of,daemon/broker.c daemon/clock.c daemon/link.c)
$(OUT)/unit-tests: $(call objects_of,daemon/clock.c)

.PHONY: demo
demo: ## Run a simulated day live, on the castle park or on SITE=name
	+$(call with_packages,build demo,programs)
	@exec build/throng demo $(SITE)
