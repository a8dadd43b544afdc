<?xml version="1.0"?>
<configuration>
  <!-- Jobs keep Hadoop's default settings: whoever submits one tunes it. -->
  <property name="mapreduce.framework.name" value="yarn"/>
  <property name="mapreduce.application.classpath" value="${yarn.application.classpath}"/>
  <property name="mapreduce.client.submit.file.replication" value="${dfs.replication}"/>

  <property name="mapreduce.jobhistory.address" value="historyserver.localhost:10020"/>
  <property name="mapreduce.jobhistory.admin.address" value="historyserver:10033"/>
  <property name="mapreduce.jobhistory.webapp.address" value="historyserver.localhost:19888"/>

  <!-- By default this lies under /tmp, and creating it would close /tmp to other users. -->
  <property name="mapreduce.jobhistory.done-dir" value="/job-history"/>
</configuration>
