# What the Go client's tests expect to find. own_tests.sh links their testdata beside a copy of this.
conf:
  dfs.namenode.fs-limits.min-block-size: 131072
nodes:
  nn: {role: namenode, count: 2}
  dn: {role: datanode, count: 3}
files:
  - {path: /_test, directory: true, mode: 777}
  - {path: /_test/foo.txt, from: testdata/foo.txt}
  - {path: /_test/mobydick.txt, from: testdata/mobydick.txt, block_size: 1048576}
