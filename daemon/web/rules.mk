GENERATED_HEADERS += $(GENERATED)/index.html.inc
$(GENERATED)/index.html.inc: daemon/web/index.html
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed -E 's/[0-9]+/&,/g' > $@
