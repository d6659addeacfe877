// Package spark checks Iskra's answers against those of real Spark.
//
// record.py runs fixed cases on Spark, and testdata/recording.json holds its
// answers. Plain `go test` runs the twin of each case on Iskra. `make test-spark`
// also checks that the recording is current, and rewrites it if RECORD is set.
package spark
