# What tcp.sh serves beside a real NameNode.
nodes: {nn: {role: namenode}}
files: [{path: /, owner: bench}]
