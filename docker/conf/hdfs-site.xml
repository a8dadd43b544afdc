<?xml version="1.0"?>
<configuration>
  <property name="dfs.namenode.name.dir" value="file:///data/name"/>
  <property name="dfs.datanode.data.dir" value="file://${env.WORKER_STORAGE}"/>
  <property name="dfs.permissions.enabled" value="false"/>

  <!-- One copy on one worker, else two: of these variables, the image sets only REPLICATION_1. -->
  <property name="dfs.replication" value="${env.REPLICATION_${env.LAB_WORKERS}:-2}"/>

  <!-- Binding to 0.0.0.0 costs a reverse look-up, which stalls where there is no name server. -->
  <property name="dfs.namenode.http-address" value="master:9870"/>
  <property name="dfs.datanode.address" value="${env.HOSTNAME}:9866"/>
  <property name="dfs.datanode.http.address" value="${env.HOSTNAME}:9864"/>
  <property name="dfs.datanode.ipc.address" value="${env.HOSTNAME}:9867"/>
  <property name="dfs.namenode.datanode.registration.ip-hostname-check" value="false"/>

  <!-- Let a writer close its file without waiting for the DataNode's report of the last block. -->
  <property name="dfs.namenode.file.close.num-committed-allowed" value="1"/>
  <property name="dfs.namenode.safemode.extension" value="0"/>

  <!-- A silent DataNode is avoided after 15 s and dead after 30 s. -->
  <property name="dfs.heartbeat.interval" value="1"/>
  <property name="dfs.namenode.heartbeat.recheck-interval" value="10000"/>
  <property name="dfs.namenode.stale.datanode.interval" value="15000"/>
  <property name="dfs.namenode.avoid.read.stale.datanode" value="true"/>
  <property name="dfs.namenode.avoid.write.stale.datanode" value="true"/>
  <property name="dfs.client.block.write.replace-datanode-on-failure.best-effort" value="true"/>

  <!-- With a handful of nodes, any busy one looks overloaded and would be refused writes. -->
  <property name="dfs.namenode.redundancy.considerLoad" value="false"/>
</configuration>
