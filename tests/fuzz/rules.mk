# `make fuzz` runs each target of fuzz.c in turn. FUZZ=NAME picks some, FUZZ_S says for how long.
# What a run learns is kept in build/fuzz/corpus, and an input that fails in build/fuzz/found.

FUZZ ?= $(patsubst fuzz_%,%,$(sort $(shell grep -oP 'void \Kfuzz_\w+' tests/fuzz/fuzz.c)))
FUZZ_S ?= 60
FLAGS_fuzz := $(FLAGS_check) -fsanitize=fuzzer-no-link,float-cast-overflow

MORE_SEEDS_site := config/sites
MORE_SEEDS_model := config/sites/street
MORE_SEEDS_gtfs := config/sites/bus/gtfs
MORE_SEEDS_osm := config/maps
MORE_SEEDS_preset := config/presets

.PHONY: fuzz run-fuzz
fuzz: ## Run libFuzzer on every parser, FUZZ_S seconds each
	+$(call with_packages,build fuzz,FLAVOUR=fuzz CC=clang run-fuzz)
run-fuzz: $(addprefix run-fuzz-,$(FUZZ))
run-fuzz-%: $(OUT)/fuzzer
	@mkdir -p $(OUT)/corpus/$* $(OUT)/found
	@FUZZ_TARGET=$* G_SLICE=always-malloc G_DEBUG=fatal-criticals $< -max_total_time=$(FUZZ_S) \
		-timeout=20 -max_len=8192 -artifact_prefix=$(OUT)/found/$*- $(OUT)/corpus/$* \
		$(wildcard tests/fuzz/seeds/$*) $(MORE_SEEDS_$*) > $(OUT)/$*.log 2>&1 || \
		{ tail -n 60 $(OUT)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(OUT)/$*.log)"
$(OUT)/fuzzer: LDFLAGS += -fsanitize=fuzzer
$(OUT)/fuzzer: $(call objects_of,tests/fuzz/fuzz.c) $(OUT)/libthrong.a
	@$(LINK)
