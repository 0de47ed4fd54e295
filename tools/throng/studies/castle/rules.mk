# The choice study carries the castle park and its shuttle within it, as lists of bytes.

CASTLE_FILES := $(GENERATED)/castle_site.inc $(GENERATED)/castle_shuttle.inc
GENERATED_HEADERS += $(CASTLE_FILES)
$(CASTLE_FILES): $(GENERATED)/castle_%.inc: config/sites/castle/%.json
	@mkdir -p $(@D)
	@od -An -v -td1 $< | sed -E 's/[0-9]+/&,/g' > $@
