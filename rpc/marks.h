/* Marks: named "this happened" counters, which `marks.NAME` in a scenario reads. */
#ifndef RPC_MARKS_H
#define RPC_MARKS_H

#define RPC_MARK_PING "ping"
#define RPC_MARK_RPC_TIMEOUT "rpc_timeout"
#define RPC_MARK_PROXY_FAILOVER "proxy_failover"
#define RPC_MARK_READER_BLOCKED "reader_blocked"
#define RPC_MARK_BACKOFF "backoff"
#define RPC_MARK_IDLE_SCAN_CLOSE "idle_scan_close"
#define RPC_MARK_RETRY_CACHE_HIT "retry_cache_hit"
#define RPC_MARK_HEDGED "hedged"
#define RPC_MARK_REQUEUED "requeued"

#define RPC_MARKS                                                                                  \
    RPC_MARK_PING, RPC_MARK_HEDGED, RPC_MARK_REQUEUED, RPC_MARK_RPC_TIMEOUT,                       \
        RPC_MARK_PROXY_FAILOVER, RPC_MARK_READER_BLOCKED, RPC_MARK_BACKOFF,                        \
        RPC_MARK_IDLE_SCAN_CLOSE, RPC_MARK_RETRY_CACHE_HIT

#endif
