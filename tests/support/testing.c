#include "tests/support/testing.h"

#include <ftw.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rpc_heap paths;
static char *folder;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    rpc_heap_sweep(&paths);
}

const char *scratch_path(const char *name)
{
    if (!folder) {
        folder = rpc_copy_text(&paths, P_tmpdir "/rpcsim-test-XXXXXX");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return rpc_format(&paths, "%s/%s", folder, name);
}

const char *scratch_file(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

char *read_text(rpc_heap *heap, const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    rpc_buffer text = {0};
    char chunk[4096];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file)) > 0;)
        rpc_buffer_append(&text, heap, chunk, size);
    fclose(file);
    rpc_buffer_append(&text, heap, "", 1);
    return (char *)text.bytes;
}

void assert_contains_at(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(null)");
    _fail(file, line);
}

size_t allocated_bytes(void)
{
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}
