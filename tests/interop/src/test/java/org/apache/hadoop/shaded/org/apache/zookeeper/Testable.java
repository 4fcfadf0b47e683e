package org.apache.hadoop.shaded.org.apache.zookeeper;

/** ZooKeeper's client needs this type, which the minicluster's jar leaves out for its name. */
public interface Testable {
  void injectSessionExpiration();
}
