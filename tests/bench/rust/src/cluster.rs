//! The benchmarks' cluster, written once for both simulators: masters that answer opaque bytes,
//! and callers that ask at an interval. Nothing is encoded, checked or stored.
use crate::{sleep, spawn, timeout, Datagrams, Instant, TcpListener, TcpStream};
use std::io::Result;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub const LATENCY: Duration = Duration::from_micros(250);
pub const CHAOS_RUN: Duration = Duration::from_secs(60);
const REQUEST_BYTES: usize = 420;
const REPLY_BYTES: usize = 40;
const PORT: u16 = 8020;
const MASTERS: u32 = 2;
const WORKERS: u32 = 14;
const CLIENTS: u32 = 4;
const FAULTS: u64 = 6;

static ROUND_TRIPS: AtomicU64 = AtomicU64::new(0);

pub fn ip(host: u32) -> Ipv4Addr {
    Ipv4Addr::from(u32::from(Ipv4Addr::new(192, 168, 0, 1)) + host)
}

fn any(port: u16) -> SocketAddr {
    (Ipv4Addr::UNSPECIFIED, port).into()
}

/// One master, on host 0, and callers that never meet a fault.
#[derive(Clone, Copy)]
pub struct Steady {
    pub callers: u32,
    pub duration: Duration,
    pub interval: Duration,
    pub one_host: bool,
    pub datagrams: bool,
}

impl Steady {
    pub async fn serve(self) -> Result<()> {
        if !self.datagrams {
            return serve_streams().await;
        }
        let socket = Arc::new(Datagrams::bind(any(PORT)).await?);
        for _ in 1..Datagrams::READERS {
            spawn(answer_datagrams(socket.clone()));
        }
        answer_datagrams(socket).await
    }

    /// Callers are spread over the interval, as rpcsim's are.
    pub async fn call(self, index: u32) -> Result<()> {
        let master = SocketAddr::from((ip(0), PORT));
        let began = Instant::now();
        let mut due = self.interval * index / self.callers;
        sleep(due.max(LATENCY)).await;
        let mut link = match self.datagrams {
            true => Err(Datagrams::bind(any(PORT + 1 + index as u16)).await?),
            false => Ok(TcpStream::connect(master).await?),
        };
        while due < self.duration {
            match &mut link {
                Ok(stream) => exchange(stream).await?,
                Err(socket) => {
                    socket.send(master, &[0; REQUEST_BYTES]).await?;
                    socket.receive(&mut [0; REPLY_BYTES]).await?;
                    ROUND_TRIPS.fetch_add(1, Relaxed);
                }
            }
            due += self.interval;
            match due.checked_sub(began.elapsed()) {
                Some(wait) => sleep(wait).await,
                None => due = began.elapsed(),
            }
        }
        Ok(())
    }
}

async fn exchange(stream: &mut TcpStream) -> Result<()> {
    stream.write_all(&[0; REQUEST_BYTES]).await?;
    stream.flush().await?;
    stream.read_exact(&mut [0; REPLY_BYTES]).await?;
    ROUND_TRIPS.fetch_add(1, Relaxed);
    Ok(())
}

async fn answer(mut stream: TcpStream) -> Result<()> {
    loop {
        stream.read_exact(&mut [0; REQUEST_BYTES]).await?;
        stream.write_all(&[0; REPLY_BYTES]).await?;
        stream.flush().await?;
    }
}

async fn answer_datagrams(socket: Arc<Datagrams>) -> Result<()> {
    let mut request = [0; REQUEST_BYTES];
    loop {
        let from = socket.receive(&mut request).await?;
        socket.send(from, &[0; REPLY_BYTES]).await?;
    }
}

async fn serve_streams() -> Result<()> {
    let listener = TcpListener::bind(any(PORT)).await?;
    loop {
        spawn(answer(listener.accept().await?.0));
    }
}

/// Calls `master` for ever. After a failure it connects again, `step` masters further on.
async fn keep_calling(mut master: u32, step: u32, interval: Duration) -> Result<()> {
    const PATIENCE: Duration = Duration::from_secs(10);
    loop {
        let connecting = TcpStream::connect(SocketAddr::from((ip(master), PORT)));
        if let Ok(Ok(mut stream)) = timeout(PATIENCE, connecting).await {
            while let Ok(Ok(())) = timeout(PATIENCE, exchange(&mut stream)).await {
                sleep(interval).await;
            }
        }
        master = (master + step) % MASTERS;
        sleep(Duration::from_secs(1)).await;
    }
}

pub const CHAOS_HOSTS: u32 = MASTERS + WORKERS + CLIENTS;

/// The shape of tests/bench/chaos.yaml: masters, workers that beat to both, clients that fail over.
pub async fn run_chaos_host(host: u32) -> Result<()> {
    if host < MASTERS {
        serve_streams().await
    } else if host < MASTERS + WORKERS {
        spawn(keep_calling(1, 0, Duration::from_secs(3)));
        keep_calling(0, 0, Duration::from_secs(3)).await
    } else {
        keep_calling(0, 1, Duration::from_secs(1)).await
    }
}

#[derive(Clone, Copy)]
pub enum Fault {
    Crash(u32),
    Restart(u32),
    Cut(u32),
    Mend(u32),
}

/// Crashes and partitions in the first half of a run, in order of time.
pub fn draw_faults(seed: u64) -> Vec<(Duration, Fault)> {
    let mut state = seed;
    let mut draw = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) % bound
    };
    let mut faults = Vec::new();
    for _ in 0..FAULTS {
        let host = draw((MASTERS + WORKERS).into()) as u32;
        let from = Duration::from_millis(draw(20_000));
        let until = from + Duration::from_millis(1 + draw(10_000));
        faults.extend(match draw(2) {
            0 => [(from, Fault::Crash(host)), (until, Fault::Restart(host))],
            _ => [(from, Fault::Cut(host)), (until, Fault::Mend(host))],
        });
    }
    faults.sort_by_key(|fault| fault.0);
    faults
}

/// Prints the number of round trips.
pub fn main(run_steady: fn(Steady), run_chaos: fn(u64)) {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let number = |text: &str| text.parse::<u32>().expect("a whole number");
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["chaos", seeds] => (1..=number(seeds).into()).for_each(run_chaos),
        [callers, seconds, interval_ms, hosts, link] => run_steady(Steady {
            callers: number(callers),
            duration: Duration::from_secs(number(seconds).into()),
            interval: Duration::from_millis(number(interval_ms).into()),
            one_host: hosts == "one-host",
            datagrams: link == "datagrams",
        }),
        _ => {
            eprintln!("Usage: CALLERS SECONDS INTERVAL_MS one-host|many-hosts streams|datagrams");
            eprintln!("       chaos SEEDS");
            std::process::exit(2);
        }
    }
    println!("{}", ROUND_TRIPS.load(Relaxed));
}
