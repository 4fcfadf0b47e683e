"""The hdfs-native client. Run this as the command of `rpcsim serve cluster.yaml`."""

import os
import random
import unittest

from hdfs_native import Client, WriteOptions

MIB = 1 << 20


class HdfsNativeTest(unittest.TestCase):
    def setUp(self):
        self.assertIn("RPCSIM_DIR", os.environ, "this needs a served cluster")
        self.client = Client()
        self.path = "/" + self.id()

    def write(self, content, **options):
        with self.client.create(self.path, WriteOptions(**options)) as file:
            file.write(content)

    def assert_holds(self, content):
        self.assertEqual(len(content), self.client.get_file_info(self.path).length)
        with self.client.read(self.path) as file:
            self.assertTrue(content == file.read(), "the bytes differ")

    def test_reads_a_preloaded_file(self):
        self.path = "/given/greeting"
        self.assert_holds(b"hello\n")
        status = self.client.get_file_info(self.path)
        self.assertEqual("alice:staff", f"{status.owner}:{status.group}")
        self.assertEqual(0o640, status.permission)

    def test_writes_sizes_around_a_chunk_and_a_packet(self):
        for size in (0, 1, 511, 512, 513, 65535, 65536, 65537):
            with self.subTest(size=size):
                content = random.Random(size).randbytes(size)
                self.write(content, overwrite=True)
                self.assert_holds(content)

    def test_writes_one_large_block(self):
        content = random.Random(1).randbytes(48 * MIB + 1)
        self.write(content)
        self.assert_holds(content)

    def test_reads_a_range_across_blocks(self):
        content = random.Random(2).randbytes(16 * MIB + 3)
        self.write(content, block_size=4 * MIB)
        self.assert_holds(content)
        with self.client.read(self.path) as file:
            start = 4 * MIB - 700
            self.assertEqual(content[start:][:1500], file.read_range(start, 1500))

    def test_appends_within_a_chunk(self):
        self.write(b"a" * 700)
        with self.client.append(self.path) as file:
            file.write(b"b" * 700)
        self.assert_holds(b"a" * 700 + b"b" * 700)

    def test_lists_in_pages_what_was_renamed_and_not_deleted(self):
        for name in "hgfedcba":
            self.client.mkdirs(f"{self.path}/{name}", create_parent=True)
        self.client.rename(f"{self.path}/a", f"{self.path}/h/a")
        self.assertTrue(self.client.delete(f"{self.path}/b"))
        listed = self.client.list_status(self.path, recursive=True)
        self.assertEqual(
            [f"{self.path}/{name}" for name in [*"cdefgh", "h/a"]],
            sorted(status.path for status in listed),
        )

    def test_errors_arrive_as_pythons_own(self):
        self.assertRaises(FileNotFoundError, self.client.read, self.path)
        self.write(b"")
        self.assertRaises(FileExistsError, self.write, b"")


if __name__ == "__main__":
    unittest.main()
