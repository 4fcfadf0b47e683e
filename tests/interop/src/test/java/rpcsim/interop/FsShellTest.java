package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.util.ToolRunner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** `hdfs dfs` against the default served cluster. */
final class FsShellTest {
  private static final int CHUNK_BYTES = 512;
  private static final int BLOCK_BYTES = 1 << 20;
  private static final byte[] CONTENT = RealClients.noise(2 * BLOCK_BYTES + 1234);

  private Served cluster;

  @BeforeEach
  void start(@TempDir Path folder) throws Exception {
    cluster = new Served("conf: {dfs.blocksize: %d}".formatted(BLOCK_BYTES));
    shell(0, "-mkdir", "-p", "/a/b");
    shell(0, "-put", Files.write(folder.resolve("file"), CONTENT).toString(), "/a/b");
  }

  @AfterEach
  void stop() throws Exception {
    cluster.close();
  }

  private ByteArrayOutputStream shell(int expectedStatus, String... words) throws Exception {
    Configuration conf = cluster.plainConf();
    // Every cluster has the same URI, and this JVM meets several.
    conf.setBoolean("fs.hdfs.impl.disable.cache", true);
    var output = new ByteArrayOutputStream();
    PrintStream original = System.out;
    System.setOut(new PrintStream(output, true));
    try {
      assertEquals(expectedStatus, ToolRunner.run(conf, new FsShell(), words));
    } finally {
      System.setOut(original);
    }
    return output;
  }

  /** Each line's mode, replication, size and path. */
  private List<String> listAll() throws Exception {
    return shell(0, "-ls", "-R", "/").toString().lines().map(line -> line.split(" +"))
        .map(words -> String.join(" ", words[0], words[1], words[4], words[7])).toList();
  }

  private String checksum(String mode) throws Exception {
    return shell(0, "-Ddfs.checksum.combine.mode=" + mode, "-checksum", "/a/b/file")
        .toString().strip();
  }

  private static int crc(int start, int mostBytes) {
    var crc = new CRC32C();
    crc.update(CONTENT, start, Math.min(mostBytes, CONTENT.length - start));
    return (int) crc.getValue();
  }

  @Test
  void catGivesWhatWasPut() throws Exception {
    assertArrayEquals(CONTENT, shell(0, "-cat", "/a/b/file").toByteArray());
  }

  @Test
  void lsFollowsMvAndRm() throws Exception {
    String file = "-rw-r--r-- 3 " + CONTENT.length;
    assertEquals(List.of("drwxr-xr-x - 0 /a", "drwxr-xr-x - 0 /a/b", file + " /a/b/file"), listAll());
    shell(0, "-mv", "/a/b/file", "/moved");
    shell(1, "-rm", "/a");
    shell(0, "-rm", "-r", "/a");
    assertEquals(List.of(file + " /moved"), listAll());
    shell(0, "-rm", "/moved");
    shell(1, "-cat", "/moved");
    assertEquals(List.of(), listAll());
  }

  @Test
  void theChecksumIsAnMd5OfEachBlocksMd5OfItsCrcs() throws Exception {
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    var ofBlocks = new ByteArrayOutputStream();
    for (int start = 0; start < CONTENT.length; start += CHUNK_BYTES) {
      md5.update(ByteBuffer.allocate(4).putInt(crc(start, CHUNK_BYTES)).array());
      int end = start + CHUNK_BYTES;
      if (end % BLOCK_BYTES == 0 || end >= CONTENT.length) {
        ofBlocks.write(md5.digest());
      }
    }
    // Hadoop's client digests its whole buffer, which has doubled from 32 bytes to 64.
    byte[] digest = md5.digest(Arrays.copyOf(ofBlocks.toByteArray(), 64));
    assertEquals("/a/b/file\tMD5-of-2048MD5-of-512CRC32C\t%08x%016x%s".formatted(
            CHUNK_BYTES, BLOCK_BYTES / CHUNK_BYTES, HexFormat.of().formatHex(digest)),
        checksum("MD5MD5CRC"));
  }

  @Test
  void theCompositeChecksumIsTheWholeFilesCrc() throws Exception {
    assertEquals("/a/b/file\tCOMPOSITE-CRC32C\t%08x".formatted(crc(0, CONTENT.length)),
        checksum("COMPOSITE_CRC"));
  }
}
