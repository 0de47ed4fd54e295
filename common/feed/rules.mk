# The device presets are built in, so that the programs find them wherever they are installed.

PRESETS := $(sort $(wildcard config/presets/*.json))
GENERATED_HEADERS += $(GENERATED)/presets.inc

$(GENERATED)/presets.inc: config/presets $(PRESETS)
	@mkdir -p $(@D)
	@for preset in $(PRESETS); do \
		echo "{\"$$(basename $$preset .json)\","; sed 's/[\\"]/\\&/g; s/.*/"&"/' $$preset; echo '},'; \
	done > $@.$$$$ && mv $@.$$$$ $@
