# Started by conftest.py, which sets the variables. No port is published.

x-build: &build
  context: ${BUILD_CONTEXT}
  network: ${LAB_BUILD_NETWORK:-default}

x-machine: &machine
  init: true
  dns_opt: [timeout:1, attempts:1]
  extra_hosts: ["0.0.0.0:0.0.0.0"] # the daemons look this address up, which stalls offline

services:
  head:
    <<: *machine
    build: { <<: *build, target: node }
    hostname: head
    command: start head
    environment:
      WEBHDFS: ${FOREIGN_WEBHDFS:-true}
    healthcheck:
      test: test -e /tmp/ready
      interval: 1s
      start_period: 3m

  node:
    <<: *machine
    build: { <<: *build, target: node }
    hostname: node
    command: start node
    healthcheck:
      test: >-
        curl -s 'head:50070/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState' | grep '"NumLiveDataNodes" : 1'
        && curl -s head:8088/ws/v1/cluster/metrics | grep '"activeNodes":1'
      interval: 2s
      start_period: 3m

  client:
    <<: *machine
    build:
      <<: *build
      target: client
      args: [STUDENT_UID]
    command: sleep infinity
    volumes:
      - ../..:/checkout:ro
      - ${STUDENT_HOME}:/home/student
