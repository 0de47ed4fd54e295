# `make fuzz` runs each target in turn. FUZZ=NAME picks some, and FUZZ_S says for how long.
# What a run learns is kept in build/fuzz/corpus, and an input that fails in build/fuzz/found.

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_TARGETS := $(shell grep -ohP '^void fuzz_\K\w+' $(FUZZ_SOURCES))
$(eval $(call registry,fuzz_targets,$(FUZZ_TARGETS)))

FUZZ ?= $(FUZZ_TARGETS)
FUZZ_S ?= 60
# Warnings are for the usual build: under the sanitizers, Clang 14 has false ones. It also
# objects to NULL + 0, which is how every loop over an empty array ends.
FLAGS_fuzz := $(FLAGS_check) -fsanitize=fuzzer-no-link,float-cast-overflow -fno-sanitize=pointer-overflow -w

MORE_SEEDS_site := config/sites
MORE_SEEDS_gtfs := config/sites/bus/gtfs
MORE_SEEDS_osm := config/maps
MORE_SEEDS_preset := config/presets
LONGEST_INPUT = $(if $(filter %_model zip,$*),131072,8192)

.PHONY: fuzz run-fuzz
fuzz: ## Run libFuzzer on every parser, FUZZ_S seconds each
	+$(call with_packages,build fuzz,FLAVOUR=fuzz CC=clang run-fuzz)
run-fuzz: $(addprefix run-fuzz-,$(FUZZ))
run-fuzz-%: $(OUT)/fuzzer $(OUT)/seeds/password
	@mkdir -p $(OUT)/corpus/$* $(OUT)/found $(OUT)/seeds/$*
	@FUZZ_TARGET=$* G_SLICE=always-malloc G_DEBUG=fatal-criticals $< -max_total_time=$(FUZZ_S) \
		-timeout=20 -max_len=$(LONGEST_INPUT) -artifact_prefix=$(OUT)/found/$*- $(OUT)/corpus/$* \
		$(OUT)/seeds/$* $(wildcard tests/fuzz/seeds/$*) $(MORE_SEEDS_$*) > $(OUT)/$*.log 2>&1 || \
		{ tail -n 60 $(OUT)/$*.log; exit 1; }
	@echo "$*: $$(grep ^Done $(OUT)/$*.log)"
$(OUT)/seeds/password: tests/fuzz/make-seeds tests/fuzz/seeds/requests.txt $(OUT)/throng
	@$< $(OUT)/throng $(@D) > $(OUT)/seeds.log 2>&1 || { cat $(OUT)/seeds.log; exit 1; }

$(OUT)/objects/throngd_main.o: $(call objects_of,daemon/main.c)
	@objcopy --redefine-sym main=throngd_main $< $@
$(OUT)/fuzzer: LDFLAGS += -fsanitize=fuzzer
$(OUT)/fuzzer: $(call objects_of,$(FUZZ_SOURCES)) $(OUT)/objects/throngd_main.o \
		$(filter-out %/daemon/main.o,$(THRONGD_OBJECTS)) $(OUT)/libthrong.a
	@$(LINK)
