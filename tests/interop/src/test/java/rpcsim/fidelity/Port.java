package rpcsim.fidelity;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * A loopback port that stays ours while its server is down, and then refuses connects. On Linux a
 * server can listen on it all the same, because both sockets have SO_REUSEADDR.
 */
final class Port implements Closeable {
  private final Socket holder = new Socket();

  Port() throws IOException {
    holder.setReuseAddress(true);
    holder.bind(new InetSocketAddress("127.0.0.1", 0));
  }

  int number() {
    return holder.getLocalPort();
  }

  InetSocketAddress address() {
    return new InetSocketAddress("127.0.0.1", number());
  }

  @Override
  public String toString() {
    return "127.0.0.1:" + number();
  }

  @Override
  public void close() throws IOException {
    holder.close();
  }
}
