package rpcsim.interop;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Hadoop's client for `rpcsim conform`: rounds of mkdirs and rename, with one pause. */
public final class ConformLoop {
  private ConformLoop() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    for (String file : new String[] {"core-site.xml", "hdfs-site.xml"}) {
      conf.addResource(new Path(System.getenv("HADOOP_CONF_DIR"), file));
    }
    try (FileSystem fs = FileSystem.get(conf)) {
      for (int i = 0; i < 10; i++) {
        Path made = new Path("/conform/made-" + i);
        if (!fs.mkdirs(made) || !fs.rename(made, new Path("/conform/moved-" + i))) {
          throw new IllegalStateException("round " + i + " returned false");
        }
        Thread.sleep(i == 4 ? 400 : 0);
      }
    }
  }
}
