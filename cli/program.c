/* The rpcsim program: the library, with nothing added. */
#include "cli/rpcsim.h"

int main(int argc, char **argv)
{
    return rpcsim_main(argc, argv, NULL);
}
