# Iskra with Python and PySpark, and no Java. docs/cluster-setup.md and docs/kubernetes.md say how to run it.

FROM --platform=$BUILDPLATFORM golang:1.27.3 AS build
ARG TARGETARCH
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go run ./dist/pack -o /archive linux/$TARGETARCH \
 && mkdir /opt/iskra \
 && tar -xzf /archive/*.tar.gz -C /opt/iskra --strip-components 1

FROM python:3.11-slim
RUN pip install --no-cache-dir 'pyspark[connect]==4.3.0' \
 && rm -r /usr/local/lib/python3.11/site-packages/pyspark/jars \
 && useradd --create-home --uid 185 iskra \
 && install -d -o iskra -m 700 /home/iskra/.config /home/iskra/.config/iskra
COPY --from=build --chown=iskra /opt/iskra /opt/iskra
# Ahead of PySpark's own scripts, which start Java.
ENV PATH=/opt/iskra/bin:/opt/iskra/sbin:$PATH
# By number, so that Kubernetes can tell that it is not root.
USER 185
WORKDIR /opt/iskra
EXPOSE 4040 7077 8080 8081 15002 18080
ENTRYPOINT ["iskra"]
CMD ["help"]
