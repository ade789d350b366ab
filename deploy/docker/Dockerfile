# From the repository's root, after `mvn package`:
#   docker build -f deploy/docker/Dockerfile -t pumphouse .
# BASE needs a JDK, since agents compile scripts, and /bin/sh with setsid.
ARG BASE=eclipse-temurin:17-jdk
FROM ${BASE}

COPY deploy/docker/init cli/target/dist/bin/pumphouse /opt/pumphouse/bin/
# A new volume takes the owner and mode of the directory that it is mounted on.
RUN chmod 755 /opt/pumphouse/bin/init /opt/pumphouse/bin/pumphouse \
 && echo 'pumphouse:x:10001:10001::/var/lib/pumphouse:/bin/false' >>/etc/passwd \
 && echo 'pumphouse:x:10001:' >>/etc/group \
 && mkdir -p /var/lib/pumphouse /tickets /agent-ticket \
 && chown 10001:10001 /var/lib/pumphouse /tickets /agent-ticket \
 && chmod 700 /var/lib/pumphouse /tickets /agent-ticket
COPY cli/target/dist/lib /opt/pumphouse/lib
RUN /opt/pumphouse/bin/pumphouse tune

ENV PATH=/opt/pumphouse/bin:${PATH} PUMPHOUSE_DATA=/var/lib/pumphouse
# An agent that exited after `pumphouse drain` would be restarted, and take tasks again.
ENV PUMPHOUSE_STAY_DRAINED=true
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/pumphouse
VOLUME /var/lib/pumphouse
EXPOSE 7400

HEALTHCHECK --interval=30s --timeout=20s --start-period=1m CMD ["pumphouse", "health"]
ENTRYPOINT ["/opt/pumphouse/bin/init", "pumphouse"]
CMD ["coordinator", "--listen", "0.0.0.0:7400"]
