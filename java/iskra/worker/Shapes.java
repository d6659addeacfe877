package iskra.worker;

import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.ForeachWriter;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.connect.common.ForeachWriterPacket;
import scala.Function1;
import scala.Function2;
import scala.Function3;
import scala.collection.IterableOnce;
import scala.collection.Iterator;

/** Runs each shape of function that internal/jvmudf names. */
@SuppressWarnings("unchecked")
final class Shapes {
  private Shapes() {}

  static void run(Request request, Rows rows) {
    switch (request.shape) {
      case "scalar", "empty" -> Scalars.run(request, rows);
      case "aggregate" -> Aggregates.run(request, rows);
      case "map" -> map(request, request.calls().get(0).first(), rows);
      case "groups" -> groups(request, request.calls().get(0).first(), rows);
      case "cogroups" -> cogroups(request, request.calls().get(0).first(), rows);
      case "foreach" -> foreach(request, Step.deserialize(request.payloads.get(0)), rows);
      default -> throw new IllegalArgumentException("There is no shape " + request.shape);
    }
  }

  /** The input is the row. */
  private static void map(Request request, Step step, Rows rows) {
    Iterator<Object> objects = new Group<>(rows, row -> true, Codecs.reader(step.inputs().get(0), request.input, 0));
    Function<Object, InternalRow> write = Codecs.rowWriter(step.output());
    writeAll(((Function1<Object, Object>) step.function()).apply(objects), write, rows);
  }

  /** The input is the row and its key. */
  private static void groups(Request request, Step step, Rows rows) {
    Function<InternalRow, Object> key = Codecs.reader(step.inputs().get(0), request.input, 1);
    Function<InternalRow, Object> value = Codecs.reader(step.inputs().get(1), request.input, 0);
    Function<Object, InternalRow> write = Codecs.rowWriter(step.output());
    for (InternalRow first; (first = rows.peek()) != null; ) {
      Group<Object> group = new Group<>(rows, request, value);
      writeAll(((Function2<Object, Object, Object>) step.function()).apply(key.apply(first), group), write, rows);
      group.skipRest();
    }
  }

  /** The input is the left row, the right row and their key. A group's left rows come first, and are held in memory. */
  private static void cogroups(Request request, Step step, Rows rows) {
    Function<InternalRow, Object> readKey = Codecs.reader(step.inputs().get(0), request.input, 2);
    Function<InternalRow, Object> readLeft = Codecs.reader(step.inputs().get(1), request.input, 0);
    Function<InternalRow, Object> readRight = Codecs.reader(step.inputs().get(2), request.input, 1);
    Function<Object, InternalRow> write = Codecs.rowWriter(step.output());
    for (InternalRow first; (first = rows.peek()) != null; ) {
      Object key = readKey.apply(first);
      Predicate<InternalRow> inGroup = Group.startingHere(rows, request);
      Iterator<Object> left = new Group<>(rows, inGroup.and(row -> !row.isNullAt(0)), readLeft).toVector().iterator();
      Group<Object> right = new Group<>(rows, inGroup, readRight);
      writeAll(((Function3<Object, Object, Object, Object>) step.function()).apply(key, left, right), write, rows);
      right.skipRest();
    }
  }

  private static void writeAll(Object results, Function<Object, InternalRow> write, Rows rows) {
    for (Iterator<Object> objects = ((IterableOnce<Object>) results).iterator(); objects.hasNext(); ) {
      rows.write(write.apply(objects.next()));
    }
  }

  /** The input is a stream's own columns. */
  private static void foreach(Request request, ForeachWriterPacket packet, Rows rows) {
    ForeachWriter<Object> writer = (ForeachWriter<Object>) packet.foreachWriter();
    UnsafeProjection select = Codecs.select(request.input, IntStream.range(0, request.input.size()).toArray());
    Function<InternalRow, Object> read = Codecs.reader(packet.datasetEncoder(), request.input).compose(select::apply);
    long batch = Long.parseLong(TaskContext.get().getLocalProperty("streaming.sql.batchId"));
    boolean opened = writer.open(request.partition, batch);
    try {
      for (InternalRow row; opened && (row = rows.take()) != null; ) {
        writer.process(read.apply(row));
      }
    } catch (Throwable e) {
      try {
        writer.close(e);
      } catch (Throwable another) {
        if (another != e) {
          e.addSuppressed(another);
        }
      }
      throw e;
    }
    writer.close(null);
  }
}
