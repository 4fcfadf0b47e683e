/* The files of scenarios/conformance, which the build turns into this list. */
#ifndef CLI_CONFORM_CASES_H
#define CLI_CONFORM_CASES_H

typedef struct conform_case {
    const char *name;
    const char *scenario; /* YAML */
} conform_case;

/* The first is the healthy cluster, and a NULL name ends it. */
extern const conform_case conform_cases[];

#endif
