# Builds against an installed rpcsim, with pkg-config.
CFLAGS += $(shell pkg-config --cflags rpcsim-rpc)
LDLIBS += $(shell pkg-config --libs rpcsim-rpc)

hdfs_stat: hdfs_stat.o namenode.pb-c.o
hdfs_stat.o: namenode.pb-c.h

%.pb-c.c %.pb-c.h: %.proto
	protoc-c --c_out=. $<
