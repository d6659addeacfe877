"""Records what Spark's operators and casts do, as operators.json.gz beside this file.

Run it with a Python that has pyspark. Each expression is analysed over columns a
and b of every pair of types, and evaluated for their sample values.
"""
import gzip
import itertools
import json
import os
from typing import Any

from pyspark.sql import SparkSession

ZONE = "America/Los_Angeles"
PAIRED = 4  # how many samples of each type binary operators see

# Samples are cast from strings. The elements of an array are separated by ";".
SAMPLES: dict[str, list[Any]] = {
    "void": [None],
    "boolean": ["true", "false"],
    "tinyint": ["7", "-128", "0", "127"],
    "smallint": ["-3", "32767", "300"],
    "int": ["7", "-2147483648", "-1", "2147483647", "0", "40000"],
    "bigint": ["7", "-9223372036854775808", "0", "9223372036854775807", "16777217", "-5000000000"],
    "float": ["7", "NaN", "-0.0", "0.3", "1e10", "-Infinity", "1.4e-45", "2147483648"],
    "double": ["-2.5", "NaN", "0", "1e300", "9223372036854775808", "0.001", "0.0001", "1e7", "123456.789", "4.9e-324", "-128.9", "Infinity"],
    "decimal(5,2)": ["7", "-999.99", "0", "0.05", "127.5", "-0.5"],
    "decimal(18,0)": ["999999999999999999", "-3"],
    "decimal(38,10)": ["7", "-9999999999999999999999999999.9999999999", "0.0000000025", "123456789012.0000000005", "0"],
    "decimal(38,37)": ["7", "-0.3333333333333333333333333333333333335"],
    "string": ["7", "2020-03-08", "1.5", "x"] + """| 12 |+5|-0|1.|.5|.|-|1e2|1E-2|1e|1d|1.5f|0x10|0x1p3|1_0|128|-129|2147483648|9223372036854775808
        -9223372036854775808|999.995|1e37|1e40|1e-50|1e999|nan|NaN|-NaN|inf|-Infinity|infd|T|yes| No |0|1|2020|2020-3|2020-3-8|2020-03-08T|2020-03-08 junk
        2020-03T|20-03-08|2020-02-30|2020-13-01|-0044-03-15|+12345-01-01|0000-01-01|1582-10-10|5881580-07-11|5881580-07-12|2020-03-08 02:30:00|2020-11-01 01:30:00
        2020-01-02 3|2020-01-02 3:4|2020-01-02T03:04:05.|2020-01-02 03:04:05.123456789|2020-01-02 24:00:00|2020-01-02 03:04:60|2020-01-02 03:04Z|2020-01-02 03:04:05Z
        2020-01-02 03:04:05+1:00|2020-01-02 03:04:05 -0830|2020-01-02 03:04:05.5 UTC+2|2020-01-02 03:04:05 Europe/Paris|2020-01-02 03:04:05 PST
        2020-01-02 03:04:05 Nowhere|2020-01-02 03:04:05+19:00|1800-01-01 00:00:00Z|294247-01-10 04:00:54Z|294248-01-01|1-2|-1-11|1-12|INTERVAL '1-2' YEAR TO MONTH
        interval -'3' day|1 02:03:04.5|-1 2:3:4|1 24:00:00|1 day 2 hours|interval 1 year -2.5 seconds|3 weeks""".replace("\n        ", "|").split("|"),
    "binary": ["7", "abc"],
    "date": ["2020-03-08", "2020-01-31", "1969-12-31", "0001-01-01", "12345-06-07"],
    "timestamp": ["2020-03-08 00:00:00", "2020-03-07 02:30:00.5", "2020-10-31 01:30:00", "1969-12-31 15:59:59.25", "9999-12-31 23:59:59.999999"],
    "timestamp_ntz": ["2020-03-08 02:30:00", "2020-11-01 01:30:00", "1900-02-28 23:00:00.000001"],
    "interval year": ["1", "-178956970"],
    "interval year to month": ["0-1", "-1-11", "178956970-7", "0-0"],
    "interval day": ["1", "-400"],
    "interval day to second": ["1 01:00:00", "-0 00:00:01.5", "106751991 04:00:54.775807", "0 0:0:0"],
    "interval": ["1 month 1 day", "-25 hours 0.5 seconds"],
    "array<int>": ["1;2", "1", "1;300"],
    "array<string>": ["1;2", "x; 3"],
}
BINARY = ["a + b", "a - b", "a * b", "a / b", "a % b", "a div b", "a & b", "a = b", "a < b", "a <=> b", "a in (b)", "coalesce(a, b)"]
ANSI_BINARY = ["try_add(a, b)", "try_divide(a, b)", "a >= b"]
UNARY = ["negative(a)", "positive(a)", "abs(a)", "~a", "not a", "isnull(a)"]

# Evaluating within the JVM, with no job, is a thousand times faster.
HELPER = """
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.types.*;
public class Recorder {
  org.apache.spark.sql.SparkSession spark;
  java.util.Map values = new java.util.HashMap(), frames = new java.util.HashMap();
  public Recorder() { spark = org.apache.spark.sql.SparkSession.active(); }
  static Project plan(org.apache.spark.sql.Dataset d) {
    return (Project) org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions.apply(d.queryExecution().analyzed());
  }
  static String failure(Throwable t) {
    return "!" + (t instanceof org.apache.spark.SparkThrowable ? ((org.apache.spark.SparkThrowable) t).getCondition() : t.getClass().getSimpleName());
  }
  public void sample(String type, String select) {
    Project p = plan(spark.sql(select));
    Object[] row = new Object[p.projectList().size()];
    for (int i = 0; i < row.length; i++) row[i] = ((Expression) p.projectList().apply(i)).eval(null);
    values.put(type, row);
  }
  public String run(String text, String a, String b, int most) {
    org.apache.spark.sql.Dataset d = (org.apache.spark.sql.Dataset) frames.get(a + "/" + b);
    if (d == null) {
      StructType schema = new StructType().add("a", a, a.equals("void")).add("b", b, b.equals("void"));
      frames.put(a + "/" + b, d = spark.createDataFrame(new java.util.ArrayList(), schema));
    }
    try { d = d.selectExpr(new String[] {text}); } catch (Throwable t) { return failure(t); }
    StructField field = d.schema().fields()[0];
    String out = field.dataType().catalogString() + "|" + field.nullable() + "|" + field.name();
    Project p = plan(d);
    Expression e = (Expression) BindReferences.bindReference((Expression) p.projectList().head(), 
        org.apache.spark.sql.catalyst.expressions.package$.MODULE$.AttributeSeq(p.child().output()), false);
    e = new Cast(e, DataTypes.StringType, scala.Option.apply("ZONE"));
    Object[] xs = (Object[]) values.get(a), ys = (Object[]) values.get(b);
    for (int i = 0; i < Math.min(most, xs.length); i++)
      for (int j = 0; j < Math.min(most, ys.length); j++)
        try {
          Object value = e.eval(new GenericInternalRow(new Object[] {xs[i], ys[j]}));
          out += "|" + (value == null ? "NULL" : value.toString());
        } catch (Throwable t) { out += "|" + failure(t); }
    return out;
  }
}""".replace("ZONE", ZONE)

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").config("spark.sql.session.timeZone", ZONE).getOrCreate()
jvm: Any = spark._jvm
compiler = jvm.org.codehaus.janino.SimpleCompiler()
compiler.cook(HELPER)
recorder = compiler.getClassLoader().loadClass("Recorder").newInstance()

for t, texts in SAMPLES.items():
    source = "split(%s, ';')" if t.startswith("array") else "%s"
    items = ["NULL" if s is None else f"cast({source % json.dumps(s)} as {t})" for s in texts]
    recorder.sample(t, "select " + ", ".join(items))

cases = []
for ansi in (True, False):
    spark.conf.set("spark.sql.ansi.enabled", str(ansi).lower())
    casts = [f"{cast}(a as {t})" for t in SAMPLES if t != "void" for cast in ["cast"] + ["try_cast"] * ansi]
    for text, a in itertools.product(UNARY + casts, SAMPLES):
        cases.append([str(ansi), text, a, "void", recorder.run(text, a, "void", 1000)])
    for text, a, b in itertools.product(BINARY + ANSI_BINARY * ansi, SAMPLES, SAMPLES):
        cases.append([str(ansi), text, a, b, recorder.run(text, a, b, PAIRED)])

with gzip.GzipFile(os.path.join(os.path.dirname(os.path.abspath(__file__)), "operators.json.gz"), "wb", mtime=0) as f:
    f.write(json.dumps({"Zone": ZONE, "Paired": PAIRED, "Samples": SAMPLES, "Cases": cases}).encode())
