//! The cluster on turmoil, with its default tick of 1 ms.
mod cluster;

use cluster::{ip, Fault, Steady, CHAOS_HOSTS, CHAOS_RUN, LATENCY};
use std::io::Result;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::task::spawn_local as spawn;
use tokio::time::{sleep, timeout, Instant};
use turmoil::net::{TcpListener, TcpStream, UdpSocket};
use turmoil::Sim;

struct Datagrams(UdpSocket);

impl Datagrams {
    const READERS: u32 = 1;

    async fn bind(address: SocketAddr) -> Result<Self> {
        UdpSocket::bind(address).await.map(Self)
    }
    async fn send(&self, to: SocketAddr, bytes: &[u8]) -> Result<()> {
        self.0.send_to(bytes, to).await.map(drop)
    }
    async fn receive(&self, bytes: &mut [u8]) -> Result<SocketAddr> {
        Ok(self.0.recv_from(bytes).await?.1)
    }
}

fn address(host: u32) -> IpAddr {
    ip(host).into()
}

fn simulation(seed: u64) -> Sim<'static> {
    turmoil::Builder::new()
        .rng_seed(seed)
        .simulation_duration(Duration::MAX)
        .min_message_latency(LATENCY)
        .max_message_latency(LATENCY)
        .tcp_capacity(1024)
        .udp_capacity(1024)
        .build()
}

fn run_until(sim: &mut Sim, time: Duration) {
    while sim.elapsed() < time {
        sim.step().expect("no host fails");
    }
}

fn run_steady(steady: Steady) {
    let mut sim = simulation(1);
    sim.host(address(0), move || async move { Ok(steady.serve().await?) });
    if steady.one_host {
        sim.host(address(1), move || async move {
            (0..steady.callers).for_each(|index| drop(spawn(steady.call(index))));
            std::future::pending().await
        });
    } else {
        for index in 0..steady.callers {
            sim.host(address(1 + index), move || async move {
                Ok(steady.call(index).await?)
            });
        }
    }
    run_until(&mut sim, steady.duration);
}

fn run_chaos(seed: u64) {
    let mut sim = simulation(seed);
    for host in 0..CHAOS_HOSTS {
        sim.host(address(host), move || async move {
            Ok(cluster::run_chaos_host(host).await?)
        });
    }
    let others = |host| {
        (0..CHAOS_HOSTS)
            .filter(move |other| *other != host)
            .map(address)
    };
    for (time, fault) in cluster::draw_faults(seed) {
        run_until(&mut sim, time);
        match fault {
            Fault::Crash(host) => sim.crash(address(host)),
            Fault::Restart(host) => sim.bounce(address(host)),
            Fault::Cut(host) => others(host).for_each(|other| sim.partition(address(host), other)),
            Fault::Mend(host) => others(host).for_each(|other| sim.repair(address(host), other)),
        }
    }
    run_until(&mut sim, CHAOS_RUN);
}

fn main() {
    cluster::main(run_steady, run_chaos);
}
