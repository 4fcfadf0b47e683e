//! The cluster on madsim.
mod cluster;

use cluster::{ip, Fault, Steady, CHAOS_HOSTS, CHAOS_RUN, LATENCY};
use madsim::net::{Endpoint, NetSim, TcpListener, TcpStream};
use madsim::runtime::{Handle, NodeBuilder, Runtime};
use madsim::task::spawn;
use madsim::time::{sleep, sleep_until, timeout, Instant};
use std::io::Result;
use std::net::SocketAddr;

struct Datagrams(Endpoint);

impl Datagrams {
    /// Each send and receive sleeps for 1 ms, so one reader would serve only 500 calls a second.
    const READERS: u32 = 100;

    async fn bind(address: SocketAddr) -> Result<Self> {
        Endpoint::bind(address).await.map(Self)
    }
    async fn send(&self, to: SocketAddr, bytes: &[u8]) -> Result<()> {
        self.0.send_to(to, 0, bytes).await
    }
    async fn receive(&self, bytes: &mut [u8]) -> Result<SocketAddr> {
        Ok(self.0.recv_from(0, bytes).await?.1)
    }
}

fn simulation(seed: u64) -> Runtime {
    let mut config = madsim::Config::default();
    config.net.send_latency = LATENCY * 4 / 5..LATENCY * 6 / 5;
    Runtime::with_seed_and_config(seed, config)
}

fn node(runtime: &Runtime, host: u32) -> NodeBuilder<'_> {
    runtime.create_node().ip(ip(host).into())
}

fn run_steady(steady: Steady) {
    let runtime = simulation(1);
    node(&runtime, 0).build().spawn(steady.serve());
    let mut host = node(&runtime, 1).build();
    for index in 0..steady.callers {
        if index > 0 && !steady.one_host {
            host = node(&runtime, 1 + index).build();
        }
        host.spawn(steady.call(index));
    }
    runtime.block_on(async move { sleep(steady.duration).await });
}

fn run_chaos(seed: u64) {
    let runtime = simulation(seed);
    let start = |host| move || async move { drop(cluster::run_chaos_host(host).await) };
    let nodes: Vec<_> = (0..CHAOS_HOSTS)
        .map(|host| node(&runtime, host).init(start(host)).build().id())
        .collect();
    runtime.block_on(async move {
        let (began, processes, network) = (Instant::now(), Handle::current(), NetSim::current());
        for (time, fault) in cluster::draw_faults(seed) {
            sleep_until(began + time).await;
            match fault {
                Fault::Crash(host) => processes.kill(nodes[host as usize]),
                Fault::Restart(host) => processes.restart(nodes[host as usize]),
                Fault::Cut(host) => network.clog_node(nodes[host as usize]),
                Fault::Mend(host) => network.unclog_node(nodes[host as usize]),
            }
        }
        sleep_until(began + CHAOS_RUN).await;
    });
}

fn main() {
    cluster::main(run_steady, run_chaos);
}
