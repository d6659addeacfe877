import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/**
 * Logistic POINTS SCRATCH COUNT ROUNDS runs a job for each round, and prints its seconds and the weights after it.
 * Mappers sum in memory, and all tasks share one JVM: both favour Hadoop.
 */
public class Logistic {
  static final int FEATURES = 20;

  public static class Gradient extends Mapper<LongWritable, Text, IntWritable, DoubleWritable> {
    final double[] sum = new double[FEATURES], point = new double[FEATURES];
    double[] weights;

    @Override
    protected void setup(Context context) {
      weights = Arrays.stream(context.getConfiguration().get("weights").split(" ")).mapToDouble(Double::parseDouble).toArray();
    }

    @Override
    protected void map(LongWritable offset, Text line, Context context) {
      String[] fields = line.toString().split(" ");
      double label = Double.parseDouble(fields[0]), dot = 0;
      for (int i = 0; i < FEATURES; i++) {
        point[i] = Double.parseDouble(fields[i + 1]);
        dot += weights[i] * point[i];
      }
      double scale = (1 / (1 + Math.exp(-label * dot)) - 1) * label;
      for (int i = 0; i < FEATURES; i++) {
        sum[i] += scale * point[i];
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      for (int i = 0; i < FEATURES; i++) {
        context.write(new IntWritable(i), new DoubleWritable(sum[i]));
      }
    }
  }

  public static class Sum extends Reducer<IntWritable, DoubleWritable, IntWritable, DoubleWritable> {
    @Override
    protected void reduce(IntWritable feature, Iterable<DoubleWritable> parts, Context context) throws IOException, InterruptedException {
      double sum = 0;
      for (DoubleWritable part : parts) {
        sum += part.get();
      }
      context.write(feature, new DoubleWritable(sum));
    }
  }

  static String text(double[] weights) {
    return Arrays.stream(weights).mapToObj(Double::toString).collect(Collectors.joining(" "));
  }

  public static void main(String[] args) throws Exception {
    double[] weights = new double[FEATURES];
    for (int round = 0; round < Integer.parseInt(args[3]); round++) {
      long start = System.nanoTime();
      Configuration conf = new Configuration();
      conf.set("weights", text(weights));
      conf.set("hadoop.tmp.dir", args[1]);
      conf.setInt("mapreduce.local.map.tasks.maximum", Runtime.getRuntime().availableProcessors());
      conf.setInt("mapreduce.input.fileinputformat.split.minsize", 128 << 20);
      conf.setInt("mapreduce.task.io.sort.mb", 1);
      conf.setInt("mapreduce.client.completion.pollinterval", 20);
      Job job = Job.getInstance(conf);
      job.setMapperClass(Gradient.class);
      job.setReducerClass(Sum.class);
      job.setOutputKeyClass(IntWritable.class);
      job.setOutputValueClass(DoubleWritable.class);
      Path out = new Path(args[1], "round-" + round);
      FileInputFormat.addInputPath(job, new Path(args[0]));
      FileOutputFormat.setOutputPath(job, out);
      if (!job.waitForCompletion(false)) {
        throw new IOException("the job failed");
      }
      try (var lines = new BufferedReader(new InputStreamReader(out.getFileSystem(conf).open(new Path(out, "part-r-00000"))))) {
        lines.lines().map(line -> line.split("\t"))
            .forEach(sum -> weights[Integer.parseInt(sum[0])] -= Double.parseDouble(sum[1]) / Long.parseLong(args[2]));
      }
      System.out.println((System.nanoTime() - start) / 1e9 + " " + text(weights));
    }
  }
}
