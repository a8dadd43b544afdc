<?xml version="1.0"?>
<configuration>
  <property name="fs.defaultFS" value="hdfs://master:9000"/>

  <!-- Users are only names here, so there are no groups to look up. -->
  <property name="hadoop.security.group.mapping" value="org.apache.hadoop.security.NullGroupsMapping"/>

  <!-- Give up on a lost node in seconds, not in a quarter of an hour. -->
  <property name="ipc.client.connect.timeout" value="5000"/>
  <property name="ipc.client.connect.max.retries.on.timeouts" value="2"/>
  <property name="ipc.client.connect.max.retries" value="30"/>
  <property name="ipc.client.connect.retry.interval" value="200"/>
</configuration>
