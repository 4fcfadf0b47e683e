# Builds against an installed rpcsim, with pkg-config.
CFLAGS += $(shell pkg-config --cflags rpcsim-test)

all: jobs test_jobs
jobs: LDLIBS += $(shell pkg-config --libs rpcsim)
jobs: main.o jobs.o jobs.pb-c.o
test_jobs: LDLIBS += $(shell pkg-config --libs rpcsim-test)
test_jobs: test_jobs.o jobs.o jobs.pb-c.o
main.o jobs.o test_jobs.o: jobs.h jobs.pb-c.h

%.pb-c.c %.pb-c.h: %.proto
	protoc-c --c_out=. $<
