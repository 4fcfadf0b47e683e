/* What `conf` and `init` share. */
#ifndef CLI_SITE_H
#define CLI_SITE_H

#include "scenarios/engine/site/site.h"

#define NAMESERVICE_HELP                                                                           \
    "  --nameservice NAME   which of several; by default the one that fs.defaultFS names,\n"       \
    "                       or else the first\n"

/* Returns false, and sets `*status`, if the command is not to go on. */
bool read_site_options(int argc, char **argv, const char *usage, const char **nameservice,
                       int *status);
/* Prints the site's warnings and errors, and returns the exit status. */
int print_site_notes(site_conf *site);

#endif
