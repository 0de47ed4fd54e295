# The street study carries its example site within it, as lists of bytes.

STREET_FILES := $(GENERATED)/street_site.inc $(GENERATED)/street_model.inc
GENERATED_HEADERS += $(STREET_FILES)
$(STREET_FILES): $(GENERATED)/street_%.inc: config/sites/street/%.json
	@mkdir -p $(@D)
	@od -An -v -td1 $< | sed -E 's/[0-9]+/&,/g' > $@
