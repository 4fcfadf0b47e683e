"""hdfs-native for `rpcsim conform`: rounds of mkdirs and rename, with one pause."""

import time

from hdfs_native import Client

client = Client("hdfs://rpcsim")
for i in range(10):
    client.mkdirs(f"/conform/made-{i}", 0o755, True)
    client.rename(f"/conform/made-{i}", f"/conform/moved-{i}", False)
    time.sleep(0.4 if i == 4 else 0)
