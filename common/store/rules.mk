# A snapshot's state can be read only by the sources that wrote it, so it carries their digest.
GENERATED_HEADERS += $(GENERATED)/state_layout.inc
$(GENERATED)/state_layout.inc: $(call sources_in,common,*.[ch])
	@mkdir -p $(@D)
	@cat $^ | sha256sum | sed -E 's/(.{16}).*/"\1"/' > $@
