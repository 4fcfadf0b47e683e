package rpcsim.fidelity;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.io.IOUtils;

/** Stands before a server of this process, and makes it look crashed, frozen or powered off. */
final class Relay implements Closeable {
  private record Link(Socket client, Socket server) implements Closeable {
    @Override
    public void close() {
      IOUtils.cleanupWithLogger(null, client, server);
    }
  }

  final Port front = new Port();
  final Port back;
  /** By the port that the server sees. */
  private final Map<Integer, Link> links = new ConcurrentHashMap<>();
  private final List<Socket> backlog = new ArrayList<>();
  private volatile ServerSocket listener;
  private volatile CountDownLatch acceptorGone;
  private volatile boolean isFrozen;

  Relay(Port back) throws IOException {
    this.back = back;
    heal();
  }

  void strike(String action) throws IOException {
    switch (action) {
      case "crash" -> {
        stopListening();
        links.values().forEach(Link::close);
      }
      case "pause" -> isFrozen = true;
      case "poweroff" -> {
        isFrozen = true;
        stopListening();
        fillBacklog();
      }
      default -> throw new IllegalArgumentException("a relay cannot " + action);
    }
  }

  void heal() throws IOException {
    if (!backlog.isEmpty()) {
      throw new IllegalArgumentException("a relay cannot be powered on again");
    }
    thaw();
    if (listener == null || listener.isClosed()) {
      ServerSocket opened = listen(256);
      acceptorGone = new CountDownLatch(1);
      Clock.spawn(() -> accept(opened));
    }
  }

  void drop(int portSeenByServer) {
    links.get(portSeenByServer).close();
  }

  /** The port goes on accepting until the thread that waits on it has noticed the close. */
  private void stopListening() throws IOException {
    listener.close();
    try {
      acceptorGone.await();
    } catch (InterruptedException interrupted) {
      throw new InterruptedIOException();
    }
  }

  private ServerSocket listen(int backlogSize) throws IOException {
    listener = new ServerSocket();
    listener.setReuseAddress(true);
    listener.bind(front.address(), backlogSize);
    return listener;
  }

  /** The kernel ignores connects to a listener whose backlog is full. */
  private void fillBacklog() throws IOException {
    listen(1);
    try {
      while (true) {
        backlog.add(new Socket());
        backlog.get(backlog.size() - 1).connect(front.address(), 20);
      }
    } catch (SocketTimeoutException full) {
      backlog.remove(backlog.size() - 1).close();
    }
  }

  private void accept(ServerSocket from) {
    while (!from.isClosed()) {
      try {
        join(new Link(from.accept(), new Socket()));
      } catch (IOException closed) {
        continue;
      }
    }
    acceptorGone.countDown();
  }

  private void join(Link link) {
    try {
      link.server.connect(back.address());
      link.client.setTcpNoDelay(true);
      link.server.setTcpNoDelay(true);
    } catch (IOException refused) {
      link.close();
      return;
    }
    links.put(link.server.getLocalPort(), link);
    Clock.spawn(() -> copy(link, link.client, link.server));
    Clock.spawn(() -> copy(link, link.server, link.client));
  }

  private void copy(Link link, Socket from, Socket to) throws InterruptedException {
    byte[] bytes = new byte[4096];
    try (link) {
      for (int size = 0; size >= 0; awaitThaw()) {
        to.getOutputStream().write(bytes, 0, size);
        size = from.getInputStream().read(bytes);
      }
    } catch (IOException ended) {
      return;
    } finally {
      links.values().remove(link);
    }
  }

  private synchronized void thaw() {
    isFrozen = false;
    notifyAll();
  }

  private synchronized void awaitThaw() throws InterruptedException {
    while (isFrozen) {
      wait();
    }
  }

  @Override
  public void close() throws IOException {
    strike("crash");
    thaw();
    backlog.forEach(IOUtils::closeSocket);
    front.close();
  }
}
