#include "jobs.h"

int main(int argc, char **argv)
{
    return rpcsim_main(argc, argv, &jobs_catalog);
}
