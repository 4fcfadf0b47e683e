#include "nodes/hdfs/datanode/replica.h"

#include <string.h>

#include "rpc/shared.h"

enum {
    PAGE_BYTES = 1 << 20
};

static size_t page_count(const replica *self)
{
    return self->pages.size / sizeof(rpc_buffer);
}

static rpc_buffer *page_at(const replica *self, size_t index)
{
    return (rpc_buffer *)(void *)self->pages.bytes + index;
}

replica *replica_find(const replica_store *store, uint64_t id)
{
    return rpc_map_find(&store->replicas, &id, sizeof id);
}

replica *replica_create(replica_store *store, uint64_t id, uint64_t stamp, Hdfs__ReplicaState state,
                        chunk_checksum checksum)
{
    replica *self = RPC_NEW(store->disk, replica);
    *self = (replica){.id = id, .stamp = stamp, .state = state, .checksum = checksum};
    rpc_map_add(&store->replicas, store->disk, self, &self->id, sizeof self->id);
    return self;
}

void replica_delete(replica_store *store, replica *self)
{
    replica_truncate(store, self, 0);
    rpc_buffer_free(&self->pages);
    rpc_map_remove(&store->replicas, self);
    rpc_free(self);
}

void replicas_reload(replica_store *store)
{
    for (replica *self = rpc_map_first(&store->replicas), *next; self; self = next) {
        next = rpc_map_next(self);
        self->writer = NULL;
        self->recovery_id = 0;
        if (self->state == REPLICA_STATE(RBW))
            self->state = REPLICA_STATE(RWR);
        else if (self->state == REPLICA_STATE(TEMPORARY))
            replica_delete(store, self);
    }
}

/* A page that has been filled is shared, so that a block's replicas take the memory of one. */
static bool is_shared(const rpc_buffer *page)
{
    return page->bytes && !page->capacity;
}

static void replace_page(replica_store *store, rpc_buffer *page, rpc_buffer with)
{
    if (is_shared(page))
        rpc_unshare(store->loop, page->bytes);
    else
        rpc_free(page->bytes);
    *page = with;
}

/* The first page grows with its bytes. Later ones are made whole. */
static void write_in_page(replica_store *store, replica *self, uint64_t offset, rpc_bytes data)
{
    size_t index = offset / PAGE_BYTES, start = offset % PAGE_BYTES, end = start + data.size;
    while (page_count(self) <= index)
        rpc_buffer_append(&self->pages, store->disk, &(rpc_buffer){0}, sizeof(rpc_buffer));
    rpc_buffer *page = page_at(self, index);
    if (end > page->capacity) {
        size_t capacity =
            index ? PAGE_BYTES : RPC_MIN(RPC_MAX(end, 2 * page->capacity), PAGE_BYTES);
        rpc_buffer own = {rpc_resize(store->disk, NULL, capacity), 0, capacity};
        rpc_buffer_append(&own, store->disk, page->bytes, page->size);
        replace_page(store, page, own);
    }
    memset(page->bytes + page->size, 0, start - page->size);
    memcpy(page->bytes + start, data.bytes, data.size);
    page->size = end;
    if (end == PAGE_BYTES)
        replace_page(store, page,
                     (rpc_buffer){(uint8_t *)rpc_share(store->loop, page->bytes, end), end, 0});
}

void replica_append(replica_store *store, replica *self, rpc_bytes data)
{
    for (size_t done = 0, part; data.bytes && done < data.size; done += part) {
        uint64_t offset = self->size_bytes + done;
        part = RPC_MIN(data.size - done, PAGE_BYTES - offset % PAGE_BYTES);
        write_in_page(store, self, offset, (rpc_bytes){data.bytes + done, part});
    }
    self->size_bytes += data.size;
    store->used_bytes += data.size;
}

void replica_truncate(replica_store *store, replica *self, uint64_t size_bytes)
{
    for (size_t i = size_bytes / PAGE_BYTES; i < page_count(self); i++) {
        rpc_buffer *page = page_at(self, i);
        if (size_bytes > i * PAGE_BYTES)
            page->size = RPC_MIN(page->size, size_bytes % PAGE_BYTES);
        else
            replace_page(store, page, (rpc_buffer){0});
    }
    store->used_bytes -= self->size_bytes - size_bytes;
    self->size_bytes = size_bytes;
    self->acked_bytes = RPC_MIN(self->acked_bytes, size_bytes);
}

void replica_copy(replica_store *store, replica *self, const replica *from, uint64_t size_bytes)
{
    for (size_t i = 0; i < page_count(from) && i * PAGE_BYTES < size_bytes; i++) {
        rpc_bytes data = rpc_buffer_bytes(page_at(from, i));
        data.size = RPC_MIN(data.size, size_bytes - i * PAGE_BYTES);
        if (data.size)
            write_in_page(store, self, i * PAGE_BYTES, data);
    }
    replica_append(store, self, (rpc_bytes){NULL, size_bytes});
}

/* The bytes that are held from `offset` to the end of its page. */
static rpc_bytes held_from(const replica *self, uint64_t offset)
{
    size_t index = offset / PAGE_BYTES, start = offset % PAGE_BYTES;
    if (index >= page_count(self) || start >= page_at(self, index)->size)
        return (rpc_bytes){NULL, 0};
    return rpc_bytes_after(rpc_buffer_bytes(page_at(self, index)), start);
}

const uint8_t *replica_read(const replica *self, uint64_t offset, size_t size, rpc_buffer *spare,
                            rpc_heap *heap)
{
    rpc_bytes held = held_from(self, offset);
    if (held.size >= size)
        return held.bytes;
    spare->size = 0;
    uint8_t *copy = memset(rpc_buffer_extend(spare, heap, size), 0, size);
    for (size_t done = 0; done < size; done += PAGE_BYTES - (offset + done) % PAGE_BYTES) {
        held = held_from(self, offset + done);
        if (held.size)
            memcpy(copy + done, held.bytes, RPC_MIN(held.size, size - done));
    }
    return copy;
}

int64_t replica_visible_bytes(const replica *self)
{
    if (self->state == REPLICA_STATE(FINALIZED))
        return (int64_t)self->size_bytes;
    return self->state == REPLICA_STATE(RBW) ? (int64_t)self->acked_bytes : -1;
}
