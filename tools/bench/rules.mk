# Each bench_NAME.c is a benchmark of that name. BENCH='NAME...' runs some.

$(eval $(call registry,benchmarks,$(call stems_of,tools/bench/bench_%.c)))

.PHONY: bench
bench: ## Measure speed and memory beside the peers
	+$(call with_packages,build bench,programs build/bench)
	@build/bench $(BENCH)

# It may call on any part of `throng`.
$(OUT)/bench: $(call objects_of,$(call sources_in,tools/bench)) $(OUT)/libcommands.a $(OUT)/libthrong.a
	@$(LINK)
$(OUT)/libcommands.a: $(filter-out %/throng/main.o,$(THRONG_OBJECTS))
	@rm -f $@ && $(AR) qcs $@ $^
