/* The benchmarks in SimGrid: one master, and workers that each exchange a request and a reply
 * with it at an interval. Messages are pointers; no bytes are encoded. Prints the round trips.
 *
 * Usage: simgrid_steady WORKERS SECONDS INTERVAL_MS one-host|many-hosts [--cfg=...] */
#include <algorithm>
#include <cstdio>
#include <simgrid/s4u.hpp>
#include <string>
#include <vector>

namespace s4u = simgrid::s4u;

namespace
{
constexpr uint64_t REQUEST_BYTES = 420;
constexpr uint64_t REPLY_BYTES = 40;

void serve(s4u::Mailbox *requests)
{
    s4u::Actor::self()->daemonize();
    requests->set_receiver(s4u::Actor::self());
    for (;;) {
        auto *replies = requests->get<s4u::Mailbox>();
        replies->put_init(replies, REPLY_BYTES)->detach();
    }
}

void beat(s4u::Mailbox *requests, double first_s, double interval_s, double end_s,
          long *round_trips)
{
    s4u::Mailbox *replies = s4u::Mailbox::by_name(s4u::this_actor::get_name());
    replies->set_receiver(s4u::Actor::self());
    double due_s = first_s;
    while (due_s < end_s) {
        s4u::this_actor::sleep_until(due_s);
        requests->put_init(replies, REQUEST_BYTES)->detach();
        replies->get<s4u::Mailbox>();
        ++*round_trips;
        due_s = std::max(due_s + interval_s, s4u::Engine::get_clock());
    }
    replies->set_receiver(nullptr);
}
} // namespace

int main(int argc, char **argv)
{
    s4u::Engine engine(&argc, argv);
    if (argc != 5) {
        std::fputs("Usage: simgrid_steady WORKERS SECONDS INTERVAL_MS one-host|many-hosts\n",
                   stderr);
        return 2;
    }
    int workers = std::stoi(argv[1]);
    double end_s = std::stod(argv[2]);
    double interval_s = std::stod(argv[3]) / 1000;
    bool is_one_host = std::string(argv[4]) == "one-host";

    s4u::NetZone *zone = s4u::create_empty_zone("cluster");
    s4u::Host *master = zone->create_host("master", 1e9)->seal();
    std::vector<s4u::Host *> hosts(static_cast<size_t>(workers), master);
    for (size_t i = 0; !is_one_host && i < hosts.size(); i++)
        hosts[i] = zone->create_host("host" + std::to_string(i), 1e9)->seal();
    zone->seal();

    s4u::Mailbox *requests = s4u::Mailbox::by_name("master");
    s4u::Actor::create("master", master, serve, requests);
    long round_trips = 0;
    /* Spread over the interval, as rpcsim's are. SimGrid is far slower if they all beat at once. */
    for (size_t i = 0; i < hosts.size(); i++)
        s4u::Actor::create("worker" + std::to_string(i), hosts[i], beat, requests,
                           interval_s * static_cast<double>(i) / workers, interval_s, end_s,
                           &round_trips);
    engine.run();
    std::printf("%ld\n", round_trips);
}
