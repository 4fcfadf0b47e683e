/* Expands conf_keys.def with the includer's CONF_ROW(scope, id, name, type, default, least).
 * It is meant to be included more than once. */
#define KEY(...) CONF_ROW(CONF_PLAIN, __VA_ARGS__)
#define PORT_KEY(...) CONF_ROW(CONF_PORT, __VA_ARGS__)
#define PORT_ONLY_KEY(...) CONF_ROW(CONF_PORT_ONLY, __VA_ARGS__)
#define WILD_KEY(...) CONF_ROW(CONF_WILD, __VA_ARGS__)
#define NAMESERVICE_KEY(...) CONF_ROW(CONF_NAMESERVICE, __VA_ARGS__)
#define NAMENODE_KEY(...) CONF_ROW(CONF_NAMENODE, __VA_ARGS__)
#define RESOURCEMANAGER_KEY(...) CONF_ROW(CONF_RESOURCEMANAGER, __VA_ARGS__)
#include "nodes/conf_keys.def"
#undef KEY
#undef PORT_KEY
#undef PORT_ONLY_KEY
#undef WILD_KEY
#undef NAMESERVICE_KEY
#undef NAMENODE_KEY
#undef RESOURCEMANAGER_KEY
#undef CONF_ROW
