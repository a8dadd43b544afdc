# Java is Debian's 17: Hadoop 3.4.2 does not start on Java 24 or later.
FROM debian:bookworm-slim AS base
RUN mkdir -p /usr/share/man/man1 \
 && apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl default-jdk-headless procps \
 && rm -rf /var/lib/apt/lists/*


FROM base AS tools
RUN apt-get update && apt-get install -y --no-install-recommends maven python3-venv


FROM tools AS hadoop
WORKDIR /hadoop
COPY docker/pom.xml /
RUN mvn -B -q -f /pom.xml dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=$PWD/lib \
 && mvn -B -q -f /pom.xml dependency:unpack -Dartifact='org.apache.hadoop:hadoop-hdfs:3.4.2:jar:tests' \
      -Dmdep.unpack.includes='webapps/**' -DoutputDirectory=$PWD/hdfs \
 && mvn -B -q -f /pom.xml dependency:copy -Dartifact=org.apache.hadoop:hadoop-mapreduce-examples:3.4.2 \
      -DoutputDirectory=$PWD/mapreduce
# hadoop.jar only lists the others. A wildcard's order varies, which the class-data archive forbids.
RUN { echo 'Class-Path: '; printf '  %s\n' lib/*.jar; } > /manifest \
 && jar --create --file hadoop.jar --manifest /manifest \
 && mkdir -p tools/lib && cp lib/hadoop-streaming-*.jar tools/lib


# A stage of its own, so that only a change of dependencies installs them again.
FROM tools AS requirements
COPY pyproject.toml /
RUN python3 -c "import tomllib; print(*tomllib.load(open('/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > /requirements.txt


FROM tools AS python
COPY .python-version constraints.txt docker/install-python /
RUN sh /install-python /opt/python
COPY --from=requirements /requirements.txt /
RUN /opt/python/bin/pip install --no-cache-dir --compile -r /requirements.txt -c /constraints.txt
# Luigi's links to a graph hide finished tasks, which leaves a single dot of a finished run.
RUN sed -i 's/&hideDone=1//' /opt/python/lib/python3*/site-packages/luigi/static/visualiser/index.html


FROM base
RUN apt-get update \
 && apt-get install -y --no-install-recommends nginx libnginx-mod-http-subs-filter \
 && rm -rf /var/lib/apt/lists/*
ENV JAVA_HOME=/usr/lib/jvm/default-java \
    HADOOP_HOME=/opt/hadoop \
    HADOOP_CONF_DIR=/opt/hadoop/etc/hadoop \
    PATH=/opt/python/bin:/opt/hadoop/bin:$PATH \
    LANG=C.UTF-8 \
    MALLOC_ARENA_MAX=4 \
    REPLICATION_1=1
COPY --from=hadoop /hadoop $HADOOP_HOME/share/hadoop
COPY docker/conf $HADOOP_CONF_DIR
COPY docker/bin $HADOOP_HOME/bin
RUN for command in hdfs yarn mapred; do ln -s hadoop $HADOOP_HOME/bin/$command; done \
 && useradd --system --create-home hadoop \
 && install -d -o hadoop /data
COPY docker/archive-classes /usr/local/sbin/
RUN timeout 900 archive-classes > /var/log/archive-classes.log 2>&1 \
 || { tail -n 100 /var/log/archive-classes.log; exit 1; }
COPY docker/luigi.cfg /etc/luigi/
COPY docker/pages.conf /etc/nginx/
COPY --from=python /opt/python /opt/python
USER hadoop
WORKDIR /home/hadoop
ENTRYPOINT ["start"]
