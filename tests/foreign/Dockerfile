# A course cluster as students have it: Hadoop 2.7.3, Java 8, and no Python on the nodes.
# conftest.py adds micromamba, and the files that name Python and its libraries, to the build context.

FROM debian:bookworm-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl


FROM base AS downloads
RUN mkdir -p /usr/share/man/man1 && apt-get install -y --no-install-recommends maven
COPY micromamba /usr/local/bin/
RUN micromamba create -q -y -p /usr/local/jdk -c conda-forge openjdk=8
COPY pom.xml /
WORKDIR /share
RUN maven="mvn -B -q -f /pom.xml" plugin=org.apache.maven.plugins:maven-dependency-plugin:3.8.1 \
 && $maven $plugin:copy-dependencies -DincludeScope=runtime -DoutputDirectory=/share/common/lib \
 && $maven $plugin:unpack -Dartifact=org.apache.hadoop:hadoop-hdfs:2.7.3:jar:tests \
      -Dmdep.unpack.includes='webapps/**' -DoutputDirectory=/share/hdfs \
 && mkdir -p tools/lib && mv common/lib/hadoop-streaming-2.7.3.jar tools/lib


FROM base AS node
ENV HADOOP_HOME=/usr/local/hadoop
COPY --from=downloads /usr/local/jdk /usr/local/jdk
COPY --from=downloads /share $HADOOP_HOME/share/hadoop
COPY hadoop $HADOOP_HOME
COPY kill start /usr/local/bin/
RUN for command in hdfs yarn mapred; do ln -s hadoop $HADOOP_HOME/bin/$command; done \
 && useradd --system --create-home hadoop
USER hadoop


FROM node AS client
USER root
COPY micromamba /usr/local/bin/
COPY .python-version pyproject.toml constraints.txt /
RUN micromamba create -q -y -p /usr/local/venv -c conda-forge "python=$(cat /.python-version)" pip
ENV PATH=/usr/local/venv/bin:$PATH PYTHONPATH=/checkout
RUN python -c "import tomllib; print(*tomllib.load(open('/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
  | pip install --no-cache-dir -r /dev/stdin -c /constraints.txt
ARG STUDENT_UID
RUN useradd --non-unique --uid "$STUDENT_UID" student
USER student
WORKDIR /home/student
