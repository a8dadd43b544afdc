<?xml version="1.0"?>
<configuration>
  <!-- What only the cluster knows. Clients read these from the ResourceManager's /conf page. -->
  <!-- The -cp puts hadoop.jar before a container's own folder, as the class-data archive demands. -->
  <property name="hadooplab.python" value="/opt/python/bin/python"/>
  <property name="hadooplab.jvm.options" value="-XX:+UseSerialGC -XX:-UsePerfData -Djdk.lang.Process.launchMechanism=VFORK -XX:SharedArchiveFile=/opt/hadoop/share/hadoop/hadoop.jsa -cp /opt/hadoop/share/hadoop/hadoop.jar:$CLASSPATH"/>

  <!-- `hadoop jar` prints these names. From a browser, one under .localhost reaches `pages`. -->
  <property name="yarn.resourcemanager.hostname" value="resourcemanager"/>
  <property name="yarn.resourcemanager.webapp.address" value="resourcemanager.localhost:8088"/>
  <property name="yarn.log.server.url" value="http://historyserver.localhost:19888/jobhistory/logs"/>
  <property name="yarn.nodemanager.hostname" value="${env.HOSTNAME}"/>
  <property name="yarn.nodemanager.address" value="${yarn.nodemanager.hostname}:8041"/>

  <property name="yarn.application.classpath" value="/opt/hadoop/share/hadoop/hadoop.jar,/opt/hadoop/etc/hadoop"/>
  <property name="yarn.nodemanager.env-whitelist" value="JAVA_HOME,HADOOP_HOME,HADOOP_CONF_DIR,LANG,LAB_WORKERS,REPLICATION_1"/>
  <!-- So that `python3` in anyone's streaming job has mrjob. A whitelisted PATH loses to the shell's. -->
  <!-- mrjob imports distutils, and setuptools' copy of it would add 70 ms to every task. -->
  <property name="yarn.nodemanager.admin-env" value="MALLOC_ARENA_MAX=4,SETUPTOOLS_USE_DISTUTILS=stdlib,PATH=/opt/python/bin:/opt/hadoop/bin:/usr/bin:/bin"/>
  <property name="yarn.nodemanager.aux-services" value="mapreduce_shuffle"/>
  <property name="yarn.nodemanager.log-dirs" value="/tmp/container-logs"/>
  <property name="yarn.nodemanager.log-container-debug-info.enabled" value="false"/>
  <property name="yarn.log-aggregation-enable" value="true"/>
  <property name="yarn.log-aggregation.retain-seconds" value="604800"/>

  <property name="yarn.nodemanager.resource.memory-mb" value="${env.LAB_WORKER_MB}"/>
  <property name="yarn.scheduler.minimum-allocation-mb" value="128"/>
  <property name="yarn.nodemanager.resource.detect-hardware-capabilities" value="true"/>
  <property name="yarn.nodemanager.resource.count-logical-processors-as-cores" value="true"/>
  <property name="yarn.nodemanager.vmem-check-enabled" value="false"/>

  <!-- A disk is full when little is left, however large it is. -->
  <property name="yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage" value="100"/>
  <property name="yarn.nodemanager.disk-health-checker.min-free-space-per-disk-mb" value="256"/>

  <!-- Containers are handed out on heartbeats. A silent NodeManager is lost after 20 s. -->
  <property name="yarn.resourcemanager.nodemanagers.heartbeat-interval-ms" value="100"/>
  <property name="yarn.nm.liveness-monitor.expiry-interval-ms" value="20000"/>
  <property name="yarn.resourcemanager.connect.retry-interval.ms" value="1000"/>
  <property name="yarn.resourcemanager.connect.max-wait.ms" value="60000"/>
  <property name="yarn.client.nodemanager-connect.retry-interval-ms" value="1000"/>
  <property name="yarn.client.nodemanager-connect.max-wait-ms" value="3000"/>
</configuration>
