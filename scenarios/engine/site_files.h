/* The site files by which an outside client finds a cluster that runs over TCP. They are plain:
 * no variables, includes or padding, because not every client reads those. */
#ifndef SCENARIOS_ENGINE_SITE_FILES_H
#define SCENARIOS_ENGINE_SITE_FILES_H

#include "nodes/node.h"
#include "scenarios/engine/scenario.h"

/* Writes core-site.xml, hdfs-site.xml and yarn-site.xml. It replaces only files that it wrote. */
bool site_files_write(const scenario *plan, const node_cluster *cluster, const char *directory,
                      rpc_problem *problem);

/* What `fs.defaultFS` is, on `heap`; NULL without NameNodes. */
const char *site_default_fs(const node_cluster *cluster, rpc_heap *heap);

/* "127.0.0.1:8020", on `heap`. */
const char *site_address(rpc_heap *heap, rpc_address address);

#endif
