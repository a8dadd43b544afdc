<?xml version="1.0"?>
<configuration>
  <property name="yarn.scheduler.capacity.root.queues" value="default"/>
  <property name="yarn.scheduler.capacity.root.default.capacity" value="100"/>

  <!-- Room for three 1 GB uber jobs, yet ApplicationMasters can never leave none for their tasks. -->
  <property name="yarn.scheduler.capacity.maximum-am-resource-percent" value="0.7"/>

  <!-- One container for each heartbeat, or the first worker to call would take a whole job. -->
  <property name="yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled" value="false"/>
</configuration>
