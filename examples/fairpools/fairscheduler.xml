<?xml version="1.0"?>
<allocations>
  <pool name="production">
    <weight>2</weight>
  </pool>
  <pool name="research">
    <weight>1</weight>
  </pool>
  <pool name="batch">
    <weight>1000</weight>
  </pool>
  <pool name="dashboard">
    <weight>1</weight>
    <minShare>2</minShare>
  </pool>
</allocations>
