package conf

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func inUTF16(text string) string {
	text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return text
}

func TestPropertiesAsPeopleTypeThem(t *testing.T) {
	want := map[string]string{"spark.executor.memory": "4g", "spark.local.dir": "/tmp/é"}
	for _, text := range []string{
		inUTF16("spark.executor.memory 4g\r\nspark.local.dir /tmp/é\r\n"),
		"spark.executor.memory = 4g\rspark.local.dir: /tmp/é\n\x1a",
		"# J\xfcrgen's\nspark.executor.memory 4g\n\ufeffspark.local.dir /tmp/é\x00\x00",
		"\u00a0spark.executor.memory\u00a0 4g\u00a0\nspark.local.dir\u200b=/tmp/é\u00a0",
		"spark.executor.memory \"4g\"\nspark.local.dir='/tmp/é' # fast",
		"spark.executor.memory 4 g  # enough\nspark.local.dir “/tmp/é”",
	} {
		if c, err := ReadFile(saved(t, text)); err != nil || !maps.Equal(c.All(), want) {
			t.Errorf("%q gives %v, %v", text, c, err)
		}
	}
}

func TestFreeTextIsAsJavaReadsIt(t *testing.T) {
	for line, want := range map[string]string{
		`spark.app.name "Run #1"`:              `"Run #1"`,
		`spark.myapp.day '2024-01-02'`:         `'2024-01-02'`,
		`spark.hadoop.fs.s3a.secret.key a #b`:  `a #b`,
		`spark.driver.extraJavaOptions "-Da"`:  `"-Da"`,
		`spark.local.dir /run \#2`:             `/run #2`,
		`spark.archives /env.zip#env`:          `/env.zip#env`,
		`spark.redaction.regex \\d\.`:          `\d.`,
		"spark.files a,\\\n  spark.properties": "a,spark.properties",
		"other.key org.apache.spark.Class":     "org.apache.spark.Class",
	} {
		c, err := ReadFile(saved(t, line))
		if err != nil || !maps.Equal(c.All(), map[string]string{strings.Fields(line)[0]: want}) {
			t.Errorf("%s gives %v, %v", line, c, err)
		}
	}
}

func TestALineThatWouldBeLostIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"--conf spark.a=hunter2":                     "would set nothing",
		"--executor-memory 4g":                       "would set nothing",
		"export spark.a=hunter2":                     "would set nothing",
		"SET spark.a=hunter2;":                       "would set nothing",
		"-Dspark.a=hunter2":                          "would set nothing",
		`"spark.a": "hunter2",`:                      "would set nothing",
		`spark.conf.set("spark.a", "hunter2")`:       "would set nothing",
		"Spark.a hunter2":                            "would set nothing",
		"spark.local.dir /hunter2 # fast":            "may start a comment",
		`spark.a \d+hunter2`:                         "would be dropped",
		"spark.files hunter2,\\ \n b":                "a space follows",
		"spark.a=hunter2 \\\n spark.master=local[2]": "makes spark.master part of",
		"spark.a hunter2\xe9":                        "not UTF-8",
		"s\x00p\x00a\x00r\x00k":                      "not UTF-8",
	} {
		_, err := ReadFile(saved(t, "# first\n"+line))
		if err == nil || !strings.Contains(err.Error(), "file, line 2: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func TestSiteFilesAsPeopleTypeThem(t *testing.T) {
	const property = "<property><name>a</name><value> é </value></property>"
	whole := func(inner string) string { return "<configuration>" + inner + "</configuration>" }
	for text, problem := range map[string]string{
		inUTF16(`<?xml version="1.0" encoding="UTF-16"?>` + whole(property)):                             "",
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + whole(strings.Replace(property, "é", "\xe9", 1)): "",
		whole(`<property name="a" value="é"/>`) + "\r\n\x1a":                                             "",
		whole("") + property:   "",
		whole(whole(property)): "",
		whole(property + "<property><name>a</name><value/></property>"):                             "",
		whole(`<xi:include href="absent"><xi:fallback>` + property + "</xi:fallback></xi:include>"): "",
		whole("<name>a</name><value>1</value>"):                                                     "put it and its value in a <property>",
		whole("<property><name>a</name><value>1</value><name>b</name><value>2</value></property>"):  "several names",
		whole("<property><name>a</name><Value>1</Value></property>"):                                "lower case",
	} {
		got := map[string]string{}
		err := ReadSite(saved(t, text), func(key, value string) { got[key] = value })
		if problem == "" && (err != nil || !maps.Equal(got, map[string]string{"a": "é"})) || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
