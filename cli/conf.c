#include <stdio.h>

#include "cli/cli.h"
#include "cli/site.h"

static const char help[] =
    "Usage: rpcsim conf DIR [KEY] [--nameservice NAME]\n"
    "\n"
    "Shows what rpcsim reads from a folder of Hadoop's site files: each modelled key's value and\n"
    "where it came from, then the names of the ignored keys. Mistakes in the files go to stderr,\n"
    "and those with which Hadoop would not start give the exit status 2.\n"
    "With KEY, which may be any key, prints only its trimmed value.\n"
    "\n" NAMESERVICE_HELP "\n"
    "Example: rpcsim conf /etc/hadoop/conf dfs.nameservices\n";

static void print_notes(name_list notes)
{
    for (size_t i = 0; i < notes.count; i++)
        fprintf(stderr, "%s\n", notes.names[i]);
}

int print_site_notes(site_conf *site)
{
    for (size_t i = 0; i < site->setting_count; i++)
        if (site->settings[i].refusal)
            site_note(site, &site->errors, site->settings[i].place, "%s",
                      site->settings[i].refusal);
    fflush(stdout);
    print_notes(site->warnings);
    print_notes(site->errors);
    return site->errors.count ? RPC_EXIT_INPUT : RPC_EXIT_OK;
}

bool read_site_options(int argc, char **argv, const char *usage, const char **nameservice,
                       int *status)
{
    static const struct option options[] = {
        {"nameservice", required_argument, NULL, 'n'}, {"help", no_argument, NULL, 'h'}, {0}};
    *nameservice = NULL;
    int option;
    while ((option = next_option(argc, argv, ":h", options, usage, status)) == 'n')
        *nameservice = optarg;
    return option == OPTIONS_END;
}

static void print_row(const char *name, const char *value, const char *origin)
{
    int width = printf("  %s = ", name);
    for (; *value; value++)
        width += *value == '\n' ? printf("\\n") : printf("%c", *value);
    printf("%*s  %s\n", RPC_MAX(72 - width, 0), "", origin);
}

static void print_masters(const site_conf *site, site_side side, const char *title)
{
    const site_masters *masters = &site->masters[side];
    if (masters->ids.count)
        printf("%s\n", title);
    for (size_t i = 0; i < masters->ids.count; i++) {
        site_value address = masters->addresses[i];
        print_row(*masters->ids.names[i] ? masters->ids.names[i] : "address",
                  address.text ? address.text : "", address.from ? address.from->place : "not set");
    }
}

/* Returns whether every daemon has a value from the site. */
static bool print_settings(const site_conf *site, conf_key key)
{
    bool is_for_all = false;
    for (size_t i = 0; i < site->setting_count; i++) {
        const site_setting *setting = &site->settings[i];
        if (setting->key != key)
            continue;
        const char *origin = setting->place;
        if (setting->side != SITE_BOTH)
            origin = rpc_format(site->heap, "%s, for %s only", origin,
                                setting->master
                                    ? site->masters[setting->side].ids.names[setting->master - 1]
                                : setting->side == SITE_HDFS ? "HDFS"
                                                             : "YARN");
        print_row(setting->name, setting->refusal ? "(refused)" : setting->value, origin);
        is_for_all |= setting->side == SITE_BOTH && strcmp(setting->name, conf_key_name(key)) == 0;
    }
    return is_for_all;
}

static int print_all(site_conf *site, const char *nameservice)
{
    site_describe(site, nameservice);
    if (site->nameservice)
        printf("Nameservice %s\n", site->nameservice);
    if (site->why_chosen)
        printf("  of %s, because %s; --nameservice chooses another\n",
               names_join(site->heap, site->nameservices, ", "), site->why_chosen);
    print_masters(site, SITE_HDFS, "NameNodes");
    print_masters(site, SITE_YARN, "ResourceManagers");
    if (site->worker_count)
        printf("Workers: %u\n", site->worker_count);
    puts("\nModelled keys");
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++)
        if (!print_settings(site, key) && conf_text(site->defaults, key))
            print_row(conf_key_name(key), conf_text(site->defaults, key), "default");
    name_list ignored = site_ignored(site);
    if (ignored.count)
        printf("\nIgnored keys\n  %s\n", names_join(site->heap, ignored, "\n  "));
    return print_site_notes(site);
}

static int print_one(site_conf *site, const char *name)
{
    site->warnings = (name_list){0};
    const char *value = site_lookup(site, conf_trim(rpc_copy_text(site->heap, name)));
    if (!value)
        site_note(site, &site->errors, site->folder, "`%s` is not set, and rpcsim knows no default",
                  name);
    else if (!site->errors.count)
        puts(conf_trim(rpc_copy_text(site->heap, value)));
    return print_site_notes(site);
}

int command_conf(int argc, char **argv, const node_catalog *catalog)
{
    (void)catalog;
    int status;
    const char *nameservice;
    if (!read_site_options(argc, argv, help, &nameservice, &status))
        return status;
    int count = argc - optind;
    if (count < 1 || count > 2)
        return complain_of_usage(argv[0], "name a folder of site files, and at most one key");
    if (count == 2 && nameservice)
        return complain_of_usage(argv[0], "KEY is read as it is written, without --nameservice");
    rpc_heap heap = {0};
    rpc_problem problem;
    site_conf *site = site_read(&heap, argv[optind], &problem);
    if (!site)
        status = complain(&problem);
    else
        status = count == 2 ? print_one(site, argv[optind + 1]) : print_all(site, nameservice);
    rpc_heap_sweep(&heap);
    return status;
}
