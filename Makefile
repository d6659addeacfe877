export GOTOOLCHAIN := go1.27.3
export CGO_ENABLED := 0
export SPARK_LOCAL_IP := 127.0.0.1
export AWS_EC2_METADATA_DISABLED := true

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
SUITE_TAGS  := clients,docs,faults,golden,graph,hive,managers,memory,ml,nodes,oracle,pyspark,screenshots,spark,storage,streaming,tpc,ui,zookeeper

# Real Spark, which gives expected answers and is benchmarked against.
SPARK := .cache/spark

# What the PySpark suite borrows: the wheel's build backend, IPython and the oldest client.
PYSPARK_TOOLS := .cache/pyspark-tools

# Older releases of PySpark, each in an environment of its own.
CLIENTS := $(patsubst tests/pyspark/clients/%.txt,.cache/pyspark-%/installed,$(wildcard tests/pyspark/clients/*.txt))

# What those must pass. The other tests use calls or answers that only the pinned release has.
VERSION_TESTS := Pi|Jobs|UDFs|Examples|UnittestFiles/test_(connect_(clients|datasource|ud)|context|mixed|rdd)

# The generators of TPC data and queries, and the engines that SQL is timed beside.
TPC   := .cache/tpc-tools/installed
PEERS := .cache/peers/installed
SCALE := 1
ON_PEERS = SPARK_PYTHON=$(abspath $(SPARK))/bin/python $(dir $(PEERS))bin/python

# Jars of Spark's that PySpark does not ship: its SQL suite, and the formats that are extras.
SPARK_VERSION := 4.3.0
MAVEN         := .cache/maven
MAVEN_COPY    := mvn -q -B org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy
SQL_TESTS     := $(MAVEN)/spark-sql_2.13-$(SPARK_VERSION)-tests.jar
EXTRA_JARS    := $(MAVEN)/spark-avro_2.13-$(SPARK_VERSION).jar $(MAVEN)/spark-protobuf_2.13-$(SPARK_VERSION).jar
CLASS_PATH     = $(shell echo $(abspath $(SPARK))/lib/python3*/site-packages/pyspark/jars)/*$(subst .jar :,.jar:,$(addprefix :,$(abspath $(EXTRA_JARS))))

# The drivers that `iskra server` is tested with, beside those in Spark's jars.
DRIVERS := .cache/drivers/installed
JDBC    := .cache/jdbc/installed

# R, with dplyr and the others that it is tested with.
R := .cache/r/installed

# A server of S3.
SEAWEED := .cache/seaweedfs/bin/weed

# Kubernetes, what its node runs pods with, and a place to upload programs to.
KUBERNETES := .cache/kubernetes/bin/kubelet .cache/containerd/installed $(SEAWEED)

# The drivers with which Spark gives the expected answers about databases, and is timed.
DATABASE_JARS := .cache/database-jars/installed

# A Kafka broker, a Flume agent, and Spark's connector for Kafka.
BROKERS := $(patsubst %,$(MAVEN)/%/installed,kafka flume spark-kafka)

RUFF    := 0.17.8
MYPY    := 2.5.0
PYTOOLS := .cache/ruff-$(RUFF)-mypy-$(MYPY)
PYTHON_FILES = $(shell git ls-files -co --exclude-standard '*.py' ':!*/testdata/*')
PYTHON_SOURCE = $(filter-out tests/pyspark/test_% tests/clients/test_% tests/ml/cases/%,$(PYTHON_FILES))

debian = { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=600 $(1); }
KDC    = test -x /usr/sbin/kadmin.local && command -v kinit >/dev/null || $(call debian,krb5-kdc krb5-admin-server krb5-user)

.PHONY: build dist lint generate clean screenshots browser database-servers bench bench-clicks bench-crowd bench-everyday bench-mapreduce bench-tpcds bench-fetch bench-functions bench-jdbc bench-jvm bench-ml bench-python bench-rdd bench-s3 bench-streaming bench-tpch
.PHONY: test test-long test-race test-faults test-graph test-clients test-cluster test-databases test-docs test-zookeeper test-hbase test-hive test-ui test-managers test-memory test-ml test-pyspark test-pyspark-versions test-spark test-sql test-storage test-streaming test-tpc

build:
	go build -o bin/iskra ./cmd/iskra

# Writes the release archives and their checksums to dist. PLATFORMS chooses some, such as PLATFORMS=linux/amd64.
dist:
	go run ./dist/pack $(PLATFORMS)

test:
	go test -short -vet=off ./...
	cd bench && go test -vet=off ./...

# The seeded tests of `make test`, with several times as many seeds, and a new project.
test-long:
	go test -vet=off ./rdd/... ./internal/appbuild ./internal/codec ./internal/sql/... ./internal/vfs/... ./tests/sql

# Needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -race -short ./rdd/... ./internal/block ./internal/driver ./internal/executor ./internal/mem ./internal/rpc ./internal/shuffle

# Kills, freezes and cuts off real masters, workers and executors. Needs Python, and root for the network.
test-faults: $(SPARK)/installed
	@command -v ip >/dev/null || $(call debian,iproute2)
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=15m -tags=faults ./tests/faults
	go test -count=1 -tags=faults -run=KilledAtEveryStep ./internal/sql/query

# Compares graphs with GraphX, also on a cluster that loses executors. Needs Linux, Python and Java 17. SEED chooses other graphs.
test-graph: $(SPARK)/installed
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=15m -tags=graph ./tests/graph $(if $(SEED),-seed=$(SEED))

# Kills, freezes and cuts off masters that stand by for each other. Needs Linux, and root to install Debian's zookeeper.
test-zookeeper:
	@test -e /usr/share/java/zookeeper.jar || $(call debian,zookeeper)
	go test -count=1 -timeout=15m -tags=zookeeper ./tests/zookeeper

# Exchanges tables with Spark through real Hive metastores. Needs Linux, Python, Java 17 and Maven.
test-hive: $(SPARK)/installed $(EXTRA_JARS) $(MAVEN)/metastore-4/installed
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python SPARK_AVRO=$(abspath $(MAVEN))/spark-avro_2.13-$(SPARK_VERSION).jar \
		METASTORE_4=$(abspath $(MAVEN))/metastore-4 go test -count=1 -timeout=20m -tags=hive ./tests/hive

# Reads and writes real servers of S3 and HDFS. Needs Linux, Python, Java 17, Maven, micromamba, and root to install a KDC.
test-storage: $(SPARK)/installed $(SEAWEED) $(MAVEN)/hadoop/installed
	@$(KDC)
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=20m -p=1 -parallel=6 -tags=storage ./internal/vfs/commit ./tests/storage
	$(MAKE) test-databases test-hbase

# Exchanges rows with a real HBase while its regions split and move. Needs Linux, Python, Java 17 and Maven.
test-hbase: $(SPARK)/installed $(MAVEN)/hbase/installed
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python HBASE_JARS=$(abspath $(MAVEN))/hbase go test -count=1 -timeout=15m -tags=storage ./tests/hbase

# Reads and writes real servers of PostgreSQL and MariaDB. Needs Linux, Python, and root to install those.
# RECORD=1 takes the expected answers again from Spark, which needs Java 17 and Maven.
test-databases: $(SPARK)/installed database-servers $(if $(RECORD),$(DATABASE_JARS))
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python $(if $(RECORD),RECORD_WITH=$(abspath $(dir $(DATABASE_JARS)))) \
		go test -count=1 -timeout=15m -tags=storage $(if $(RECORD),-run=Sparks) ./tests/databases

database-servers:
	@ls /usr/lib/postgresql/*/bin/initdb /usr/sbin/mariadbd >/dev/null 2>&1 || $(call debian,postgresql mariadb-server)

# Streams through a real Kafka broker and Flume agent, and kills processes meanwhile. Needs Linux, Python, Java 17, Maven and OpenSSL.
test-streaming: $(SPARK)/installed $(BROKERS)
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=20m -tags=streaming ./tests/streaming
	go test -count=1 -timeout=20m -tags=streaming -run='StayFlat|Kafka' ./internal/sql/streaming
	rm -rf .cache/stateful && $(SPARK)/bin/python tests/stateful/record.py .cache/stateful $(or $(SEED),2)
	go test -count=1 ./tests/stateful -recorded $(abspath .cache/stateful)

# Runs applications on Kubernetes, YARN and Mesos. MANAGERS chooses some, such as MANAGERS=Mesos.
test-managers: $(SPARK)/installed $(MAVEN)/hadoop/installed $(MAVEN)/mesos/schema $(KUBERNETES)
	@$(KDC)
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=40m -tags=managers $(if $(MANAGERS),-run='$(MANAGERS)') ./tests/managers

# Compares pyspark.ml with Spark's, and runs its examples. Needs Python and Java 17.
test-ml: $(SPARK)/installed
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=90m -v -tags=ml ./tests/ml

# Follows docs/cluster-setup.md on three network namespaces, each with an sshd. Needs Linux, root and Python.
# If there is no sshd it installs Debian's, which that system then runs as a service too.
test-cluster: $(SPARK)/installed
	@test -x /usr/sbin/sshd && command -v ssh ip >/dev/null || $(call debian,openssh-server iproute2)
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=20m -tags=nodes ./tests/nodes

# Follows the README after each way to install, and the other pages from the archive. Needs Linux, root, git and Python.
# PAGES chooses some, such as PAGES=sql-files.
# With -trimpath the builds in other folders share the archive's compiled packages.
test-docs: $(SPARK)/installed $(PYSPARK_TOOLS)
	@command -v ip >/dev/null && command -v curl >/dev/null || $(call debian,iproute2 curl)
	rm -rf .cache/docs && go run ./dist/pack -o .cache/docs linux/$$(go env GOARCH)
	ARCHIVES=$(abspath .cache/docs) PYSPARK_TOOLS=$(abspath $(PYSPARK_TOOLS)) SPARK_PYTHON=$(abspath $(SPARK))/bin/python \
		GOFLAGS="$$GOFLAGS -trimpath" go test -count=1 -timeout=40m -tags=docs $(if $(PAGES),-run='Pages/$(PAGES)') ./tests/docs

# Type-checks the web UI and drives it in a browser. Needs Node.js, and chromium or root to install Debian's.
test-ui: browser
	go test -count=1 -timeout=15m -tags=ui ./tests/ui

# Takes the pictures in docs/images again. Needs Linux, Python and root to install a font.
screenshots: browser .cache/tpch-1/views.sql
	@fc-list Inter | grep -q . || $(call debian,fonts-inter)
	go test -count=1 -tags=ui,screenshots -run=TestScreenshots ./tests/ui

browser: tests/ui/node_modules/.package-lock.json
	@command -v "$${CHROMIUM:-chromium}" >/dev/null || $(call debian,chromium)

tests/ui/node_modules/.package-lock.json: tests/ui/package-lock.json
	cd tests/ui && npm ci --ignore-scripts --no-audit --no-fund

# Sorts and groups ten times more data than an executor has memory.
test-memory:
	go test -count=1 -timeout=15m -tags=memory ./tests/memory

# Runs stock PySpark on Iskra: its docstrings, its examples and our own tests. Needs Python.
test-pyspark: $(SPARK)/installed $(PYSPARK_TOOLS)
	PYSPARK_TOOLS=$(abspath $(PYSPARK_TOOLS)) SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=30m -v -p=1 -tags=pyspark ./tests/pyspark ./internal/sql/arrowipc ./internal/pyworker

# Runs older releases of PySpark: 3.5 as a client of `iskra server`, and the others in every way. Needs Python.
test-pyspark-versions: $(CLIENTS)
	SPARK_PYTHON=$(abspath .cache/pyspark-3.5)/bin/python go test -count=1 -tags=pyspark -run TestUnittestFiles/test_connect_clients ./tests/pyspark
	for client in $(abspath $(filter-out %-3.5,$(^D))); do \
		SPARK_PYTHON=$$client/bin/python go test -count=1 -timeout=30m -tags=pyspark -run '$(VERSION_TESTS)' ./tests/pyspark || exit; \
	done

# Compares answers with Spark's. Needs Python, Java 17 and Maven.
test-spark: $(SPARK)/installed $(EXTRA_JARS)
	SPARK_JARS='$(CLASS_PATH)' SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=30m -tags=spark ./tests/spark
	SPARK_JARS='$(CLASS_PATH)' $(SPARK)/bin/python tests/sql/record.py $(if $(RECORD),,--check) tests/sql/testdata/*.txt
	$(SPARK)/bin/python tests/sql/record.py $(if $(RECORD),,--check) tests/sql/testdata/hive/*.txt
	$(SPARK)/bin/python internal/sql/query/record_properties.py $(if $(RECORD),,--check)
	$(SPARK)/bin/python internal/conf/spelling/record_keys.py $(if $(RECORD),,--check)
	$(SPARK)/bin/python tests/sql/record_text.py $(if $(RECORD),,--check)
	$(SPARK)/bin/python tests/sql/record_conditions.py $(if $(RECORD),,--check)

# Runs Spark's own SQL suite, its functions' examples, random queries beside it, and PySpark's docstrings.
# Needs Python, Java 17 and Maven. SEED chooses other queries.
test-sql: $(SPARK)/installed $(SQL_TESTS) $(EXTRA_JARS)
	go test -count=1 -run=AnswersAreSparks ./tests/sql
	cd tests/golden && SPARK_SQL_TESTS=$(abspath $(SQL_TESTS)) go test -tags=golden
	cd tests/oracle && SPARK_JARS='$(CLASS_PATH)' go test -timeout=60m -tags=oracle $(if $(SEED),-seed=$(SEED))
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python go test -count=1 -timeout=30m -v -tags=pyspark -run=Docstrings ./tests/pyspark

# Runs beeline, psql and JDBC, ODBC and Python drivers against `iskra server`, and R. Needs Python, Java 17, Maven, micromamba, and root to
# install Debian's clients. RECORD=1 takes the expected answers again, from Spark's Thrift server and from PostgreSQL.
test-clients: $(SPARK)/installed $(DRIVERS) $(JDBC) $(R)
	@command -v psql >/dev/null && odbcinst -q -d -n 'PostgreSQL Unicode' >/dev/null || $(call debian,postgresql-client odbc-postgresql unixodbc)
	$(if $(RECORD),@test -d /usr/share/doc/postgresql || $(call debian,postgresql))
	SPARK_PYTHON=$(abspath $(SPARK))/bin/python DRIVERS_PYTHON=$(abspath $(dir $(DRIVERS)))/bin/python JDBC_JARS=$(abspath $(dir $(JDBC))) \
		RSCRIPT=$(abspath $(dir $(R)))/bin/Rscript go test -count=1 -timeout=30m -tags=clients $(if $(RECORD),-run,-skip)=TestRecord ./tests/clients

# Compares TPC-H and TPC-DS with DuckDB, locally and on a cluster. Needs Python.
test-tpc: .cache/tpch-0.1/views.sql .cache/tpcds-0.1/views.sql
	TPC_FOLDERS="$(abspath $(dir $^))" go test -count=1 -timeout=15m -tags=tpc ./tests/tpc

# Needs Python.
lint: $(PYTOOLS) $(SPARK)/installed
	@unformatted=$$($$(go env GOROOT)/bin/gofmt -l $$(git ls-files -co --exclude-standard '*.go')); \
		test -z "$$unformatted" || { echo "not formatted:" $$unformatted; exit 1; }
	go vet -tags=$(SUITE_TAGS) ./...
	GOOS=darwin GOARCH=arm64 go vet ./cmd/... ./rdd/...
	go run $(STATICCHECK) -tags=$(SUITE_TAGS) ./...
	cd bench && go vet ./... && go run $(STATICCHECK) ./...
	$(PYTOOLS)/bin/ruff check --cache-dir .cache/ruff $(PYTHON_FILES)
	MYPYPATH=bench:python:tests/ml:tests/pyspark:tests/spark $(PYTOOLS)/bin/mypy --cache-dir .cache/mypy --config-file mypy.ini --python-executable $(SPARK)/bin/python $(PYTHON_SOURCE)

# Needs Python and Java 17.
bench: bench-clicks bench-crowd bench-everyday bench-mapreduce bench-tpcds bench-fetch bench-functions bench-jdbc bench-jvm bench-ml bench-rdd bench-python bench-s3 bench-streaming bench-tpch
	$(MAKE) bench-tpch SCALE=10

# SCALE is the scale factor. BENCH passes flags, such as BENCH='--engines connect,cluster --only q01'.
bench-tpch bench-tpcds bench-clicks: bench-%: build $(PEERS) $(SPARK)/installed .cache/%-$(SCALE)/views.sql
	$(ON_PEERS) bench/queries.py bin/iskra .cache/$*-$(SCALE) $(BENCH)

bench-crowd: build $(SPARK)/installed .cache/tpch-1/views.sql
	$(SPARK)/bin/python bench/crowd.py bin/iskra .cache/tpch-1

# Needs Java 17, whose Hadoop is the one in PySpark's jars.
bench-mapreduce: build $(SPARK)/installed
	javac -proc:none -cp '$(CLASS_PATH)' -d .cache/mapreduce bench/mapreduce/Logistic.java
	cd bench && ../bin/iskra submit ./mapreduce ../.cache/mapreduce '../.cache/mapreduce:$(CLASS_PATH)'

bench-everyday: build $(PEERS) $(SPARK)/installed
	$(ON_PEERS) bench/everyday.py bin/iskra .cache/everyday $(BENCH)

# A million rows through hive-jdbc and psql. ENGINES chooses some, such as ENGINES=iskra.
bench-fetch: build $(SPARK)/installed $(JDBC)
	@command -v psql >/dev/null || $(call debian,postgresql-client)
	$(SPARK)/bin/python bench/fetch.py bin/iskra $(dir $(JDBC))hive-jdbc-standalone.jar $(ENGINES)

# Half a million rows to and from each database. ENGINES chooses some, such as ENGINES=iskra.
bench-jdbc: build $(SPARK)/installed $(DATABASE_JARS) database-servers
	SPARK_JARS='$(abspath $(dir $(DATABASE_JARS)))/*' $(SPARK)/bin/python bench/jdbc.py bin/iskra $(ENGINES)

# The CPU time of an application with functions in Java. ROWS chooses their number of rows.
bench-jvm: SHELL := bash
bench-jvm: build $(SPARK)/installed
	javac -proc:none -cp '$(firstword $(subst :, ,$(CLASS_PATH)))' -d .cache/jvm-bench bench/JvmFunctions.java
	jar --create --file .cache/jvm-bench.jar --main-class JvmFunctions -C .cache/jvm-bench .
	export PATH=$(abspath $(SPARK))/bin:$$PATH; for submit in 'bin/iskra submit' spark-submit; do \
		echo $$submit; time $$submit --master 'local[2]' .cache/jvm-bench.jar $(or $(ROWS),10000000) 2>/dev/null || exit; \
	done

# BENCH passes flags, such as BENCH='--only JSON --each'.
bench-functions: build $(SPARK)/installed $(EXTRA_JARS)
	SPARK_JARS='$(CLASS_PATH)' $(SPARK)/bin/python bench/functions.py bin/iskra .cache/functions $(BENCH)

# TPC-H on S3, with and without a delay. Needs micromamba.
bench-s3: $(SEAWEED) .cache/tpch-1/views.sql
	go test -tags=storage -run='^$$' -bench=TPCH -benchtime=3x ./tests/storage

# A windowed count, and streams from Kafka. BENCH passes flags, such as BENCH='--only latency --engines iskra'. Needs Maven.
bench-streaming: build $(SPARK)/installed $(BROKERS)
	$(SPARK)/bin/python bench/micro_batches.py bin/iskra
	go build -o bin/traffic ./tests/streaming/traffic
	SPARK_JARS='$(abspath $(MAVEN))/spark-kafka/*' $(SPARK)/bin/python bench/streaming.py bin/iskra bin/traffic $(BENCH)

# BENCH passes flags and chooses some, such as BENCH='--engines iskra logistic'.
bench-ml: build $(SPARK)/installed
	$(SPARK)/bin/python bench/ml.py bin/iskra $(BENCH)

# BENCH chooses some, such as BENCH='toPandas UDF'.
bench-python: build $(SPARK)/installed
	$(SPARK)/bin/python bench/python_api.py bin/iskra $(BENCH)

# BENCH passes flags, such as BENCH='-only wordcount'.
bench-rdd: build $(SPARK)/installed
	cd bench && go run . -iskra ../bin/iskra -spark ../$(SPARK) -work ../.cache/bench $(BENCH)

# Writes the references of SQL functions and of properties again, and the Spark Connect stubs from the pinned PySpark.
generate: $(SPARK)/installed
	go test -count=1 -run=TheReference ./tests/docs ./tests/sql -write-reference
	$(SPARK)/bin/python internal/connect/pb/generate.py google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12 google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2

$(PYTOOLS):
	python3 -m venv $@
	$@/bin/pip install --quiet ruff==$(RUFF) mypy==$(MYPY) || { rm -rf $@; exit 1; }

$(PYSPARK_TOOLS): | $(SPARK)/installed
	$(SPARK)/bin/pip install --quiet --target $@/tools hatchling==1.33.0 ipython==9.19.1 && \
		$(SPARK)/bin/pip install --quiet --target $@/client --no-deps pyspark-client==4.0.4 || { rm -rf $@; exit 1; }

$(TPC): tests/tpc/requirements.txt
$(DRIVERS): tests/clients/requirements.txt
$(PEERS): bench/peers.txt
$(SPARK)/installed: tests/spark/requirements.txt
$(CLIENTS): .cache/pyspark-%/installed: tests/pyspark/clients/%.txt
$(TPC) $(DRIVERS) $(PEERS) $(CLIENTS) $(SPARK)/installed:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet -r $^
	touch $@

$(R): tests/clients/r-packages.txt
	micromamba create -q -y -p $(abspath $(@D)) -c conda-forge $$(cat $<)
	touch $@

$(SEAWEED):
	micromamba create -q -y -p $(abspath .cache/seaweedfs) -c conda-forge seaweedfs=4.18

.cache/kubernetes/bin/kubelet:
	micromamba create -q -y -p $(abspath .cache/kubernetes) -c conda-forge kubernetes-server=1.34.3 kubernetes-node=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16

# Debian's packages are only unpacked: installing them would start a service.
.cache/containerd/installed:
	rm -rf $(@D) && mkdir -p $(@D) && apt-get update -qq
	cd $(@D) && apt-get download -qq containerd runc containernetworking-plugins busybox-static && for deb in *.deb; do dpkg -x $$deb . && rm $$deb || exit; done
	touch $@

$(MAVEN)/hadoop/installed: tests/harness/stores/pom.xml
$(MAVEN)/hbase/installed: tests/hbase/pom.xml
$(MAVEN)/metastore-4/installed: tests/hive/pom.xml
$(BROKERS): $(MAVEN)/%/installed: tests/harness/brokers/%.xml
$(BROKERS) $(MAVEN)/hadoop/installed $(MAVEN)/hbase/installed $(MAVEN)/metastore-4/installed:
	rm -rf $(@D)
	mvn -q -B -f $< org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory=$(abspath $(@D))
	touch $@

$(JDBC): tests/clients/jars.txt
$(DATABASE_JARS): tests/databases/jars.txt
$(JDBC) $(DATABASE_JARS):
	for artifact in $$(cat $^); do $(MAVEN_COPY) -DoutputDirectory=$(@D) -Dmdep.stripVersion -Dmdep.overWriteReleases -Dartifact=$$artifact || exit; done
	touch $@

$(MAVEN)/mesos/schema: tests/managers/testdata/MesosSchema.java
	$(MAVEN_COPY) -DoutputDirectory=$(@D) -Dartifact=org.apache.mesos:mesos:1.11.0:jar:shaded-protobuf
	java -cp '$(@D)/*' $< >$@.new && mv $@.new $@

# Such as spark-avro_2.13-4.3.0.jar
$(MAVEN)/%.jar:
	$(MAVEN_COPY) -DoutputDirectory=$(MAVEN) \
		-Dartifact=org.apache.spark:$(firstword $(subst -$(SPARK_VERSION), ,$*)):$(SPARK_VERSION)$(if $(filter %-tests,$*),:jar:tests)

# Such as .cache/tpch-0.1/views.sql
.cache/%/views.sql: tests/tpc/prepare.py $(TPC)
	$(dir $(TPC))bin/python $< $(subst -, ,$*) $(@D)

clean:
	rm -rf bin .cache tests/ui/node_modules
