package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const sparkHeapGB = 8

func (h *harness) sparkHome() (string, error) {
	homes, _ := filepath.Glob(filepath.Join(h.sparkEnv, "lib", "python*", "site-packages", "pyspark"))
	if len(homes) == 0 {
		return "", fmt.Errorf("-spark: %s is not a virtualenv with pyspark", h.sparkEnv)
	}
	return homes[0], nil
}

// sparkProgram names the jar after all that it is made from, so it is compiled once.
func (h *harness) sparkProgram() (jar string, sources []string, err error) {
	sources, _ = filepath.Glob("spark/*.scala")
	hash := sha256.New()
	hash.Write([]byte(h.sparkEnv))
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			return "", nil, err
		}
		hash.Write(text)
	}
	return filepath.Join(h.work, fmt.Sprintf("core-%.6x.jar", hash.Sum(nil))), sources, nil
}

func (h *harness) buildSpark(ctx context.Context) (string, error) {
	home, err := h.sparkHome()
	if err != nil {
		return "", err
	}
	jar, sources, err := h.sparkProgram()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(jar); err != nil {
		partial := filepath.Join(h.work, "partial.jar")
		compile := []string{"java", "-cp", filepath.Join(home, "jars", "*"), "scala.tools.nsc.Main", "-usejavacp", "-d", partial}
		if _, err := output(ctx, append(compile, sources...)...); err != nil {
			return "", err
		}
		if err := os.Rename(partial, jar); err != nil {
			return "", err
		}
	}
	java, err := output(ctx, "java", "--version")
	java, _, _ = strings.Cut(java, "\n")
	return fmt.Sprintf("Spark %s, Scala %s, %s, with %d GB of heap and Kryo, and without its UI",
		jarVersion(home, "spark-core_"), jarVersion(home, "scala-library-"), java, sparkHeapGB), err
}

func jarVersion(home, prefix string) string {
	jars, _ := filepath.Glob(filepath.Join(home, "jars", prefix+"*.jar"))
	if len(jars) == 0 {
		return "of an unknown version"
	}
	return strings.TrimSuffix(jars[0][strings.LastIndex(jars[0], "-")+1:], ".jar")
}

func (h *harness) deploySpark(_ context.Context, d *deployment) error {
	home, err := h.configureSpark(d, "")
	if err != nil {
		return err
	}
	return h.submitToSpark(d, home, "--master", fmt.Sprintf("local[%d]", runtime.NumCPU()), "--driver-memory", fmt.Sprint(sparkHeapGB, "g"))
}

func (h *harness) deploySparkStandalone(ctx context.Context, d *deployment) error {
	home, err := h.configureSpark(d, "spark.authenticate true\nspark.authenticate.secret "+rand.Text()+"\n")
	if err != nil {
		return err
	}
	sparkClass := filepath.Join(home, "bin", "spark-class")
	memory := fmt.Sprint(sparkHeapGB/workers, "g")
	url, err := d.startCluster(ctx,
		daemon{[]string{sparkClass, "org.apache.spark.deploy.master.Master"}, `(?s)Starting Spark master at (\S+).*ALIVE`},
		daemon{[]string{sparkClass, "org.apache.spark.deploy.worker.Worker", "--memory", memory}, `Successfully registered`})
	if err != nil {
		return err
	}
	// Without waiting for every executor, the first would get all the cached partitions.
	return h.submitToSpark(d, home, "--master", url, "--executor-memory", memory, "--driver-memory", "2g",
		"--total-executor-cores", fmt.Sprint(workers*coresPerWorker()), "--conf", "spark.scheduler.minRegisteredResourcesRatio=1")
}

// configureSpark fills the deployment's conf folder, and returns Spark's home.
func (h *harness) configureSpark(d *deployment, moreProperties string) (string, error) {
	for name, more := range map[string]string{"spark-defaults.conf": moreProperties, "log4j2.properties": ""} {
		text, err := os.ReadFile(filepath.Join("spark", name))
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(d.dir, name), append(text, more...), 0o600); err != nil {
			return "", err
		}
	}
	home, err := h.sparkHome()
	// JAVA_HOME could name another Java than the one reported.
	d.env = append(d.env, "SPARK_HOME="+home, "JAVA_HOME=")
	return home, err
}

func (h *harness) submitToSpark(d *deployment, home string, flags ...string) error {
	jar, _, err := h.sparkProgram()
	d.command = append([]string{filepath.Join(home, "bin", "spark-submit")}, flags...)
	d.command = append(d.command, "--class", "bench.Core", jar)
	return err
}
