<?xml version="1.0" encoding="UTF-8"?>
<!-- A ResourceManager reads its queues from this file again whenever it becomes active. -->
<configuration>
  <property name="yarn.scheduler.capacity.root.queues" value="default"/>
  <property name="yarn.scheduler.capacity.root.default.capacity" value="100"/>
</configuration>
