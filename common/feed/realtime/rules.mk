# protobuf-c writes the codec for GTFS-Realtime.

REALTIME_CODEC := $(GENERATED)/gtfs_realtime.pb-c
GENERATED_HEADERS += $(REALTIME_CODEC).h
COMMON_OBJECTS += $(call objects_of,$(REALTIME_CODEC).c)

$(REALTIME_CODEC).c $(REALTIME_CODEC).h &: common/feed/realtime/gtfs_realtime.proto
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<
$(call objects_of,$(REALTIME_CODEC).c): WARNINGS :=
