package rpcsim.interop;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static rpcsim.interop.YarnCalls.await;

import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSOutputStream;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.ipc.RemoteException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Hadoop's FileSystem writes and reads blocks on a served cluster. */
final class HdfsDataTest {
  private static final int BLOCK_BYTES = 1 << 20;
  private static final byte[] CONTENT = RealClients.noise(3 * BLOCK_BYTES + 777);
  private static final Path FILE = new Path("/file");

  private Served cluster;
  private DistributedFileSystem fs;

  private void serve(String datanodeKeys) throws Exception {
    cluster = new Served(RealClients.USER_IS_ADMIN + """
        conf: {dfs.blocksize: %d, dfs.heartbeat.interval: 100ms}
        nodes: {nn: {role: namenode, count: 2}, dn: {role: datanode, %s}}
        """.formatted(BLOCK_BYTES, datanodeKeys));
    fs = cluster.hdfs(RealClients.USER);
  }

  @AfterEach
  void stop() throws Exception {
    try {
      fs.close();
    } finally {
      cluster.close();
    }
  }

  private void write(int size) throws IOException {
    try (FSDataOutputStream output = fs.create(FILE)) {
      output.write(CONTENT, 0, size);
    }
  }

  private FSDataOutputStream flushed(int size) throws IOException {
    FSDataOutputStream output = fs.create(FILE);
    output.write(CONTENT, 0, size);
    output.hflush();
    return output;
  }

  private void finish(FSDataOutputStream output) throws IOException {
    try (output) {
      output.write(CONTENT, (int) output.getPos(), CONTENT.length - (int) output.getPos());
    }
    assertHolds(FILE, CONTENT.length);
  }

  private void assertHolds(Path file, int size) throws IOException {
    try (var input = fs.open(file)) {
      assertArrayEquals(Arrays.copyOf(CONTENT, size), input.readAllBytes());
    }
  }

  @Test
  void aFileIsCutIntoReplicatedBlocks() throws Exception {
    serve("count: 3");
    write(CONTENT.length);
    assertHolds(FILE, CONTENT.length);
    var blocks = fs.getClient().getLocatedBlocks("/file", 0).getLocatedBlocks();
    assertEquals(List.of(BLOCK_BYTES, BLOCK_BYTES, BLOCK_BYTES, 777),
        blocks.stream().map(block -> (int) block.getBlockSize()).toList());
    assertEquals(3, blocks.get(0).getLocations().length);
  }

  @Test
  void seeksAndPositionedReadsLandAnywhere() throws Exception {
    serve("count: 3");
    write(CONTENT.length);
    var random = new Random(1);
    try (var input = fs.open(FILE)) {
      for (int round = 0; round < 40; round++) {
        int start = random.nextInt(CONTENT.length);
        int size = Math.min(random.nextInt(2 << random.nextInt(21)), CONTENT.length - start);
        byte[] expected = Arrays.copyOfRange(CONTENT, start, start + size);
        byte[] read = new byte[size];
        input.readFully(start, read);
        assertArrayEquals(expected, read);
        input.seek(start);
        assertArrayEquals(expected, input.readNBytes(size));
      }
      assertThrows(EOFException.class, () -> input.readFully(CONTENT.length - 1, new byte[2]));
    }
  }

  @Test
  void flushedBytesCanBeReadBeforeTheClose() throws Exception {
    serve("count: 3");
    FSDataOutputStream output = flushed(BLOCK_BYTES + 700);
    assertHolds(FILE, BLOCK_BYTES + 700);
    output.write(CONTENT, BLOCK_BYTES + 700, 10);
    output.hsync();
    assertHolds(FILE, BLOCK_BYTES + 710);
    finish(output);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 700, 1024, BLOCK_BYTES})
  void appendGoesOnFrom(int size) throws Exception {
    serve("count: 3");
    write(size);
    finish(fs.append(FILE));
  }

  @ParameterizedTest
  @CsvSource({"1048576, true, false", "1049276, false, false", "1049276, false, true"})
  void truncateCutsTo(int size, boolean isAtOnce, boolean hasSnapshot) throws Exception {
    serve("count: 3");
    write(CONTENT.length);
    if (hasSnapshot) {
      fs.allowSnapshot(FILE.getParent());
      fs.createSnapshot(FILE.getParent(), "before");
    }
    assertEquals(isAtOnce, fs.truncate(FILE, size));
    await(() -> fs.isFileClosed(FILE));
    assertHolds(FILE, size);
    if (hasSnapshot) {
      assertHolds(new Path("/.snapshot/before/file"), CONTENT.length);
    }
    finish(fs.append(FILE));
  }

  @Test
  void leaseRecoveryKeepsWhatWasFlushedAndShutsTheWriterOut() throws Exception {
    serve("count: 3");
    FSDataOutputStream lost = flushed(BLOCK_BYTES + 700);
    try (DistributedFileSystem other = cluster.hdfs(RealClients.USER)) {
      assertEquals(AlreadyBeingCreatedException.class.getName(),
          assertThrows(RemoteException.class, () -> other.append(FILE)).getClassName());
      assertFalse(other.recoverLease(FILE));
      await(() -> other.isFileClosed(FILE));
      assertEquals(BLOCK_BYTES + 700, other.getFileStatus(FILE).getLen());
      lost.write(1);
      assertThrows(IOException.class, lost::close);
      finish(other.append(FILE));
    }
  }

  @Test
  void aFullClusterRefusesABlockUntilSomethingIsDeleted() throws Exception {
    serve("count: 3, conf: {rpcsim.datanode.capacity: 2m}");
    RemoteException full = assertThrows(RemoteException.class, () -> write(CONTENT.length));
    assertEquals(IOException.class.getName(), full.getClassName());
    assertTrue(full.getMessage().contains("could only be written to 0 of the 1 minReplication"),
        full.getMessage());
    assertTrue(fs.delete(FILE, false));
    await(() -> fs.getStatus().getUsed() == 0);
    write(BLOCK_BYTES);
    assertHolds(FILE, BLOCK_BYTES);
  }

  /** With three DataNodes of four in the pipeline, the spare one takes the place of the lost. */
  @ParameterizedTest(name = "place in the pipeline: {0}")
  @ValueSource(ints = {0, 1, 2})
  void aWriteSurvivesADataNodesCrash(int place) throws Exception {
    serve("count: 4");
    var output = (HdfsDataOutputStream) flushed(BLOCK_BYTES + 700);
    DatanodeInfo[] pipeline =
        ((DFSOutputStream) output.getWrappedStream()).getPipeline();
    cluster.fault("{do: crash, node: " + pipeline[place].getHostName() + "}");
    output.write(CONTENT, BLOCK_BYTES + 700, 1000);
    output.hflush();
    assertEquals(3, output.getCurrentBlockReplication());
    finish(output);
  }

  @Test
  void aWriteSurvivesAFailover() throws Exception {
    serve("count: 3");
    FSDataOutputStream output = flushed(BLOCK_BYTES + 700);
    cluster.fault("{do: failover, node: nn}");
    finish(output);
    assertEquals("active", cluster.state("nn2"));
  }
}
