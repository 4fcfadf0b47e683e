/* Simulated segments as IPv4 packets, each stamped as it arrives. The simulator has no sequence
 * numbers or acknowledgements of its own, so they are counted here. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "scenarios/engine/traffic/internal.h"

enum {
    ACK_EVERY_BYTES = 16 * SIM_PACKET_BYTES,
    WINDOW_SHIFT = 7,
    LINK_TYPE_RAW_IP = 101,
};

#define MAGIC_OF_NANOSECONDS 0xa1b23c4dU

typedef struct packet {
    struct ip ip;
    struct tcphdr tcp;
    uint8_t rest[SIM_PACKET_BYTES]; /* options or data */
} packet;

struct capture {
    const rpc_loop *loop;
    const char *path;
    FILE *file;
};

/* pcap-savefile(5). Linking libpcap for these two headers would load D-Bus and systemd into every
 * command. */
static const struct {
    uint32_t magic;
    uint16_t major_version, minor_version;
    uint32_t unused[2], most_packet_bytes, link_type;
} file_header = {MAGIC_OF_NANOSECONDS, 2, 4, {0}, sizeof(packet), LINK_TYPE_RAW_IP};

typedef struct packet_header {
    uint32_t seconds, nanoseconds, kept_bytes, sent_bytes;
} packet_header;

capture *capture_open(rpc_heap *heap, const rpc_loop *loop, const char *path, rpc_problem *problem)
{
    FILE *file = fopen(path, "we");
    if (!file) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot write: %s", path, strerror(errno));
        return NULL;
    }
    fwrite(&file_header, sizeof file_header, 1, file);
    capture *self = RPC_NEW(heap, capture);
    *self = (capture){.loop = loop, .path = path, .file = file};
    return self;
}

void capture_close(capture *self, rpc_problem *problem)
{
    bool has_failed = ferror(self->file);
    if (fclose(self->file) != 0 || has_failed)
        rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot write: %s", self->path, strerror(errno));
}

/* RFC 1071. */
static uint16_t checksum(uint32_t sum, const void *start, size_t size)
{
    const uint8_t *bytes = start;
    for (size_t i = 0; i < size; i += 2) {
        uint16_t word = 0;
        memcpy(&word, bytes + i, RPC_MIN(size - i, sizeof word));
        sum += ntohs(word);
    }
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return htons((uint16_t)~sum);
}

static void write_packet(capture *self, flow *way, uint8_t flags, rpc_bytes data)
{
    static const uint8_t syn_options[] = {
        TCPOPT_MAXSEG, TCPOLEN_MAXSEG, SIM_PACKET_BYTES >> 8, SIM_PACKET_BYTES & 0xff,
        TCPOPT_NOP,    TCPOPT_WINDOW,  TCPOLEN_WINDOW,        WINDOW_SHIFT};
    rpc_bytes rest = flags & TH_SYN ? (rpc_bytes){syn_options, sizeof syn_options} : data;
    rpc_address from = way->from, to = way->back->from;
    size_t tcp_size = sizeof(struct tcphdr) + rest.size, size = sizeof(struct ip) + tcp_size;
    packet made = {.ip = {.ip_v = IPVERSION,
                          .ip_hl = sizeof made.ip / 4,
                          .ip_len = htons((uint16_t)size),
                          .ip_off = htons(IP_DF),
                          .ip_ttl = IPDEFTTL,
                          .ip_p = IPPROTO_TCP,
                          .ip_src = {htonl(from.ip)},
                          .ip_dst = {htonl(to.ip)}}};
    made.tcp.th_sport = htons(from.port);
    made.tcp.th_dport = htons(to.port);
    made.tcp.th_seq = htonl(way->next_seq);
    made.tcp.th_ack = flags & TH_ACK ? htonl(way->back->next_seq) : 0;
    made.tcp.th_off = (tcp_size - data.size) / 4 & 0xf;
    made.tcp.th_flags = flags;
    made.tcp.th_win = flags & TH_RST ? 0 : UINT16_MAX;
    if (rest.size)
        memcpy(made.rest, rest.bytes, rest.size);
    made.ip.ip_sum = checksum(0, &made.ip, sizeof made.ip);
    uint32_t pseudo_header = (from.ip >> 16) + (from.ip & 0xffff) + (to.ip >> 16) +
                             (to.ip & 0xffff) + IPPROTO_TCP + (uint32_t)tcp_size;
    made.tcp.th_sum = checksum(pseudo_header, (uint8_t *)&made + sizeof made.ip, tcp_size);

    way->next_seq += (uint32_t)data.size + (flags & (TH_SYN | TH_FIN) ? 1 : 0);
    way->back->acknowledged_seq = way->back->next_seq;
    int64_t now_ns = self->loop->epoch_ms * RPC_MS + self->loop->now_ns;
    packet_header header = {(uint32_t)(now_ns / RPC_SECOND), (uint32_t)(now_ns % RPC_SECOND),
                            (uint32_t)size, (uint32_t)size};
    fwrite(&header, sizeof header, 1, self->file);
    fwrite(&made, size, 1, self->file);
}

static void write_data(capture *self, flow *way, rpc_bytes bytes)
{
    while (bytes.size > 0) {
        rpc_bytes piece = {bytes.bytes, RPC_MIN(bytes.size, SIM_PACKET_BYTES)};
        bytes = rpc_bytes_after(bytes, piece.size);
        write_packet(self, way, bytes.size ? TH_ACK : TH_ACK | TH_PUSH, piece);
        if (way->next_seq - way->acknowledged_seq >= ACK_EVERY_BYTES &&
            !way->conversation->was_reset)
            write_packet(self, way->back, TH_ACK, (rpc_bytes){0});
    }
}

void capture_add(capture *self, flow *way, sim_segment_kind kind, rpc_bytes bytes)
{
    static const uint8_t flags[] = {[SIM_SYN] = TH_SYN,
                                    [SIM_SYN_ACK] = TH_SYN | TH_ACK,
                                    [SIM_ACK] = TH_ACK,
                                    [SIM_FIN] = TH_FIN | TH_ACK,
                                    [SIM_RST] = TH_RST | TH_ACK};
    /* Connections that reuse a port must start from different numbers. */
    if (kind == SIM_SYN || kind == SIM_SYN_ACK)
        way->next_seq = (uint32_t)way->conversation->number << 8 | kind;
    way->conversation->was_reset |= kind == SIM_RST;
    if (kind == SIM_DATA)
        write_data(self, way, bytes);
    else
        write_packet(self, way, flags[kind], (rpc_bytes){0});
    if (kind == SIM_FIN && !way->conversation->was_reset)
        write_packet(self, way->back, TH_ACK, (rpc_bytes){0});
}
