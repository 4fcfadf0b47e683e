#!/usr/bin/env bash
# Site files: `rpcsim conf`, `rpcsim init` and `hadoop_conf`.
# shellcheck disable=SC2016 # ${} is Hadoop's
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source "$(dirname -- "$0")/harness.sh"
export TMPDIR=.

# site FILE ITEM... writes one ITEM on each line from the second: KEY=VALUE, or XML as it is.
site() {
    local item
    mkdir -p "$(dirname "conf/$1")"
    {
        echo '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
        for item in "${@:2}"; do
            [[ $item == '<'* ]] ||
                item="<property><name>${item%%=*}</name><value>${item#*=}</value></property>"
            echo "$item"
        done
        echo '</configuration>'
    } >"conf/$1"
}

ha_site() {
    site core-site.xml fs.defaultFS=hdfs://west
    site hdfs-site.xml dfs.nameservices=west dfs.ha.namenodes.west=a,b \
        dfs.namenode.rpc-address.west.a=a.invalid:9000 dfs.namenode.rpc-address.west.b=b.invalid:9100 \
        dfs.client.failover.proxy.provider.west=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider \
        dfs.ha.automatic-failover.enabled.west=true 'dfs.ha.fencing.methods=shell(pdu -p hunter2)' "$@"
}

reads() {
    rpcsim 0 conf conf "$1"
    [[ $(<stdout) == "$2" ]] || fail "$1 is not '$2'"
}

refuses() {
    rpcsim 2 conf conf
    has stderr "$1"
}

scenario() {
    printf '%s\n' 'duration: 2s' 'hadoop_conf: conf' "$@" >s.yaml
}

test_the_last_definition_stands_unless_one_is_final() {
    site core-site.xml a=1 a=2 a= '<property name="b" value="1" final="true"/>' b=2 \
        '<property><name> c </name><value> 1 </value><final>TRUE</final></property>' \
        fs.default.name=hdfs://old dfs.block.size=1m
    site hdfs-site.xml b=3 'c= 2 '
    reads a 2
    reads b 1
    reads c 2
    reads fs.defaultFS hdfs://old
    reads dfs.blocksize 1m
    reads ipc.ping.interval 60000
    rpcsim 2 conf conf absent
    rpcsim 0 conf conf
    has stderr 'hdfs-site.xml:2: this .b. has no effect: it is final at conf/core-site.xml:5'
}

test_variables() {
    site core-site.xml a=x 'b=${a}${env.SITE_SET}${env.SITE_EMPTY:-d}${env.SITE_EMPTY-e}' \
        'c=${a}${nobody}${a}' 'd=${d}${a}' 'e=${f}' 'f=${e}' 'g=${${a}y}' xy=z \
        'h=${dfs.replication}'
    SITE_SET=s SITE_EMPTY='' reads b xsd
    reads c 'x${nobody}${a}'
    reads d '${d}${a}'
    reads g z
    reads h 3
    rpcsim 2 conf conf e
    has stderr 'core-site.xml:6: .*cycle'
}

test_includes() {
    site core-site.xml '<xi:include href="sub/one.xml"><xi:fallback><property name="a" value="no"/></xi:fallback></xi:include>' \
        '<xi:include href="gone.xml"><xi:fallback><property name="b" value="yes"/></xi:fallback></xi:include>' \
        "<xi:include href='file://$PWD/conf/three.xml'/>"
    site sub/one.xml a=1 '<xi:include href="two.xml"/>'
    site two.xml ipc.ping.interval=2
    site three.xml c=3
    reads a 1
    reads b yes
    reads c 3
    rpcsim 0 conf conf
    has stdout 'ipc.ping.interval = 2 +conf/two.xml:2'
}

test_bad_files_are_named_with_line_and_cause() {
    rpcsim 2 conf conf
    has stderr '^conf: cannot read the folder'
    site core-site.xml a=1 '<property>'
    refuses '^conf/core-site.xml:4: not well-formed XML: .*mismatch'
    site core-site.xml '<xi:include href="gone.xml"/>'
    refuses 'core-site.xml:2: the included file conf/gone.xml does not exist'
    site core-site.xml '<xi:include href="core-site.xml"/>'
    refuses 'nest at most 16 deep'
    site core-site.xml '<xi:include href="other://localhost/a.xml"><xi:fallback/></xi:include>'
    refuses 'core-site.xml:2: only local files'
    mkfifo conf/pipe
    site core-site.xml '<xi:include href="pipe"/>'
    refuses 'core-site.xml:2: conf/pipe: not a regular file'
    site one.xml
    site core-site.xml "$(printf '<xi:include href="one.xml"/>%.0s' {1..257})"
    refuses 'at most 256 includes'
    site core-site.xml ipc.client.rpc-timeout.ms=3s
    refuses 'core-site.xml:2: ipc.client.rpc-timeout.ms takes a whole number'
    truncate -s 17M conf/core-site.xml
    refuses 'at most 16 MiB'
    : >conf/core-site.xml
    refuses 'core-site.xml:1: .*empty'
}

test_entities() {
    site body.xml 'a=&inside;&amp;' '<property name="b" value="&inside;"/>'
    { echo '<!DOCTYPE configuration [<!ENTITY inside "x">]>' && cat conf/body.xml; } >conf/core-site.xml
    reads a 'x&'
    reads b x
    echo hunter2 >conf/private
    site body.xml 'a=&outside;'
    { echo "<!DOCTYPE configuration [<!ENTITY outside SYSTEM '$PWD/conf/private'>]>" && cat conf/body.xml; } >conf/core-site.xml
    refuses 'core-site.xml:3: &outside; is an external entity'
}

test_expansion_is_bounded() {
    site core-site.xml "big=$(printf '%0200000d' 0)" "ipc.ping.interval=$(printf '${big}%.0s' {1..19})"
    refuses 'core-site.xml:3: .*over 16 MiB'
}

test_files_as_people_save_them() {
    ha_site '<!-- 名字 -->' 'dfs.permissions.superusergroup= группа '
    rpcsim 0 conf conf
    has stdout 'superusergroup = группа '
    mv stdout clean
    mv conf/hdfs-site.xml original
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' original; } >conf/hdfs-site.xml
    rpcsim 0 conf conf
    same clean stdout
    iconv -f UTF-8 -t UTF-16 original >conf/hdfs-site.xml
    rpcsim 0 conf conf
    same clean stdout
}

test_mistakes_are_named() {
    ha_site ipc.8020.backoff.enable=true ipc.client.ping=yes IPC.ping.interval=5 \
        dfs.namenode.servicerp-address.west.a=a.invalid:1 \
        yarn.nm.liveness-monitor.expiry-interval-ms=9 'dfs.ha.fencing.methods=com.example.Pdu(hunter2)'
    rpcsim 0 conf conf
    has stderr 'no modelled server has the port 8020'
    has stderr 'did you mean .dfs.namenode.servicerpc-address.west.a.'
    has stderr 'ipc.client.ping takes true or false.*uses the default'
    has stderr 'Hadoop ignores .IPC.ping.interval'
    has stderr 'expiry-interval-ms. has no effect: the daemons'
    has stderr 'com.example.Pdu.*uses the default'
    lacks stderr hunter2
    ha_site dfs.nameservices=east fs.defaultFS=hdfs://east
    refuses 'nameservice .east. has no NameNodes.*gives NameNodes to .west.'
    rpcsim 2 init conf
    ha_site dfs.ha.namenodes.west=a,c
    refuses 'NameNode .c. has no address'
    ha_site
    site yarn-site.xml yarn.resourcemanager.ha.enabled=true yarn.resourcemanager.ha.rm-ids=x,y \
        yarn.resourcemanager.hostname.x=x.invalid
    refuses 'ResourceManager .y. has no address'
}

test_what_is_assumed_of_a_sites_own_code_is_said() {
    ha_site ipc.9000.identity-provider.impl=com.example.Teams
    site yarn-site.xml yarn.client.failover-proxy-provider=com.example.Hedging
    rpcsim 0 init conf
    has stderr 'hdfs-site.xml:8: .*fencing script succeeds and stops nothing'
    has stderr 'identity-provider.impl., and acts as .*UserIdentityProvider'
    has stderr 'yarn-site.xml:2: .*acts as .*ConfiguredRMFailoverProxyProvider'
    lacks stderr hunter2
    lacks stdout hunter2
    ha_site $'dfs.ha.fencing.methods=sshfence(shell:22)\n shell( /bin/true )'
    site yarn-site.xml 'yarn.client.failover-proxy-provider= org.apache.hadoop.yarn.client.ConfiguredRMFailoverProxyProvider'
    rpcsim 0 init conf
    lacks stderr .
}

test_each_daemon_reads_its_own_files_and_the_scenario_wins() {
    site core-site.xml ipc.ping.interval=1000 ipc.client.kill.max=1 ipc.client.idlethreshold=1
    site hdfs-site.xml ipc.ping.interval=2000 ipc.client.kill.max=2 dfs.replication=x
    site yarn-site.xml ipc.ping.interval=3000
    scenario 'conf: {ipc.client.kill.max: 9}' 'nodes:' '  nn: {role: namenode}' \
        '  rm: {role: resourcemanager}' '  y: {role: client, workload: {op: getNewApplication, at: 1s}}'
    rpcsim 2 run s.yaml
    has stderr '^conf/hdfs-site.xml:4: dfs.replication takes'
    rpcsim 0 run s.yaml --set dfs.replication=2
    sql "select node_group || '=' || value from settings where key = 'ipc.ping.interval' and node_group is not null order by 1" \
        $'nn=2000\nrm=3000\ny=3000'
    sql "select distinct value from settings where key = 'ipc.client.kill.max'" 9
    sql "select distinct value from settings where key = 'ipc.client.idlethreshold'" 1
}

test_results_hold_no_secrets_and_need_no_site_files() {
    ha_site ssl.server.keystore.password=hunter2
    rpcsim 0 conf conf
    has stdout '^  ssl.server.keystore.password$'
    lacks stdout hunter2
    scenario 'conf: {fs.s3a.secret.key: hunter2}' 'nodes:' \
        '  nn: {role: namenode, count: 2, conf: {dfs.ha.fencing.methods: "shell(hunter2)"}}' \
        '  app: {role: client, workload: {op: mkdirs, at: 1s}}' 'expect: ops.ok == 0'
    rpcsim 1 run s.yaml
    rpcsim 0 shrink s.yaml --seed 1 -o small.yaml
    sqlite3 -batch -init /dev/null rpcsim.db .dump | cat - small.yaml >stored
    has stored 'a.invalid:9000'
    lacks stored 'hunter2|keystore'
    rm -r conf
    rpcsim 1 run small.yaml
    rpcsim 1 replay 1
    has stdout 'digest matches run 1'
}

test_per_port_keys_follow_the_sites_ports() {
    ha_site dfs.namenode.handler.count=1 ipc.server.handler.queue.size=1 ipc.9100.backoff.enable=true
    scenario 'nodes:' '  nn: {role: namenode, count: 2, active: nn2, service_time: {mkdirs: 50ms}}' \
        '  app: {role: client, count: 9, workload: {op: mkdirs, at: 1s}}'
    rpcsim 0 run s.yaml --log info
    has stderr 'nn1.* listening on .*:9000 '
    rpcsim 0 run s.yaml --set ipc.9100.backoff.enable=false --set ipc.8020.backoff.enable=true
    sql "select distinct run_id from attempts where error like '%RetriableException'" 1
}

test_a_served_cluster_never_hands_on_the_sites_addresses() {
    ha_site dfs.namenode.servicerpc-address.west.a=a.invalid:9001 dfs.replication=2 my.password=hunter2
    scenario 'nodes: {nn: {role: namenode, count: 2}}'
    rpcsim 0 serve s.yaml --dir served --set duration=null -- true
    cat served/*.xml >written
    has written dfs.replication
    lacks written 'invalid|hunter2'
}

test_init_answers_how_long_clients_stall() {
    ha_site
    printf '\xef\xbb\xbf# workers\r\nw1\r\n\r\nw2 # new\r\nw3' >conf/workers
    mkdir elsewhere
    output=elsewhere/mine.yaml rpcsim 0 init conf
    has elsewhere/mine.yaml 'datanode, count: 3'
    rpcsim 0 run elsewhere/mine.yaml
    rpcsim 0 run elsewhere/mine.yaml --set ipc.client.rpc-timeout.ms=10000 --set variants=null
    sql 'select max(end_us - start_us) / 1000000 = 120 from ops group by run_id' $'1\n0\n0'
    sql 'select max(end_us - start_us) / 1000000 between 50 and 110 from ops group by run_id' $'0\n0\n1'
    # The load does not ease during the stall, so a third of the ops meet it and p99 shows it.
    sql 'select count(distinct count), max(p99_us) > 100e6 from op_stats where op is null' '1|1'
}

test_a_secure_site_is_simulated_and_its_realm_left_alone() {
    ha_site
    site core-site.xml hadoop.security.authentication=kerberos hadoop.security.authorization=true
    site hadoop-policy.xml 'security.client.protocol.acl= staff' dfs.replication=1
    reads dfs.replication 3
    output=s.yaml rpcsim 0 init conf
    local brief=(s.yaml --set variants=null --set faults=null --set duration=3s)
    rpcsim 0 run "${brief[@]}" --set 'expect=[ops.failed == 0, ops.ok > 0]'
    rpcsim 0 run "${brief[@]}" --set hadoop.security.authorization=null --set 'expect=ops.ok == 0'
    rpcsim 2 check s.yaml --serve
    has stderr 'core-site.xml:2: over TCP.*Kerberos'
    # No configuration, so no KDC, should the refusal ever be lost.
    KRB5_CONFIG=/dev/null KRB5CCNAME=MEMORY: rpcsim 2 run "${brief[@]}" --transport tcp
    has stderr 'core-site.xml:2: over TCP.*Kerberos'
}

test_each_namenode_has_its_own_fencing() {
    ha_site dfs.ha.fencing.methods.west.b=sshfence
    scenario 'nodes: {nn: {role: namenode, count: 2, active: nn2}}' \
        'faults: {at: 1s, do: pause, node: nn2}'
    rpcsim 0 run s.yaml --set duration=2m
    has stdout 'nn2 is down'
}

test_init_states_which_nameservice_it_takes() {
    ha_site dfs.nameservices=east,west dfs.namenode.rpc-address.east=e.invalid:8020
    rpcsim 0 init conf
    has stdout 'nameservice: "west"'
    has stderr 'because fs.defaultFS names it'
    rpcsim 0 init conf --nameservice east
    has stdout 'namenode, count: 1'
    rpcsim 2 init conf --nameservice wset
    has stderr 'no nameservice .wset.*west'
}

test_init_without_site_files_and_without_failover() {
    output=starter.yaml rpcsim 0 init
    rpcsim 0 check starter.yaml
    has stdout 'starter/rm-crash'
    ha_site dfs.ha.automatic-failover.enabled.west=false
    output=manual.yaml rpcsim 0 init conf
    has manual.yaml 'No standby takes over'
    site yarn-site.xml yarn.resourcemanager.hostname=r.invalid
    rm conf/hdfs-site.xml conf/core-site.xml
    output=yarn.yaml rpcsim 0 init conf
    rpcsim 0 run yarn.yaml
}

run_tests
