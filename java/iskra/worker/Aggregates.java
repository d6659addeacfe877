package iskra.worker;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.encoders.AgnosticEncoder;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.expressions.Aggregator;
import org.apache.spark.sql.expressions.ReduceAggregator;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Function2;

/** One call of an Aggregator, over groups or the frames of a window. It sees all of a group, so it never merges. */
final class Aggregates {
  private final Request.Call call;
  private final Aggregator<Object, Object, Object> aggregator;
  private final UnsafeProjection select;
  private final Function<InternalRow, Object> read;
  private final Function<Object, Object> write;

  private Object buffer;
  private Object result;

  // Only for a window with frames: the group's rows, the frame of each, and that which the buffer has.
  private final List<InternalRow> kept = new ArrayList<>();
  private final List<int[]> frames = new ArrayList<>();
  private int from;
  private int to;

  private Aggregates(Request request, Request.Call call) {
    Step step = call.first();
    AgnosticEncoder<?> encoder = step.inputs().get(0);
    StructField[] args = new StructField[call.args().length];
    for (int i = 0; i < args.length; i++) {
      StructField arg = request.input.apply(call.args()[i]);
      String name = step.typed() || Codecs.isAnyRow(encoder) ? arg.name() : encoder.schema().apply(i).name();
      args[i] = new StructField(name, arg.dataType(), true, arg.metadata());
    }
    this.call = call;
    aggregator = aggregatorOf(step);
    select = Codecs.select(request.input, call.args());
    read = step.typed() ? Codecs.reader(encoder, new StructType(args), 0) : Codecs.reader(encoder, new StructType(args));
    write = Codecs.valueWriter(step.output());
  }

  @SuppressWarnings("unchecked")
  private static Aggregator<Object, Object, Object> aggregatorOf(Step step) {
    Object function = step.function();
    if (function instanceof Function2<?, ?, ?> reduce) {
      function = new ReduceAggregator<>((Function2<Object, Object, Object>) reduce, (AgnosticEncoder<Object>) step.output());
    }
    return (Aggregator<Object, Object, Object>) function;
  }

  static Object ofNoRows(Step step) {
    if (step.function() instanceof Function2) {
      throw new UnsupportedOperationException("An empty Dataset cannot be reduced.");
    }
    Aggregator<Object, Object, Object> aggregator = aggregatorOf(step);
    return Codecs.valueWriter(step.output()).apply(aggregator.finish(aggregator.zero()));
  }

  /** Gives each group one row that ends with the number of its first, or else a row for each of its own. */
  static void run(Request request, Rows rows) {
    Aggregates[] calls = request.calls().stream().map(call -> new Aggregates(request, call)).toArray(Aggregates[]::new);
    InternalRow out = new GenericInternalRow(calls.length + 1);
    while (rows.peek() != null) {
      long first = rows.taken();
      for (Aggregates call : calls) {
        call.start();
      }
      for (Group<InternalRow> group = new Group<>(rows, request, row -> row); group.hasNext(); ) {
        InternalRow row = group.next();
        for (Aggregates call : calls) {
          call.add(row);
        }
      }
      out.setLong(calls.length, first);
      for (long row = 0; row < (request.numbered ? 1 : rows.taken() - first); row++) {
        for (int i = 0; i < calls.length; i++) {
          out.update(i, calls[i].resultFor(row));
        }
        rows.write(out);
      }
    }
  }

  private void start() {
    buffer = aggregator.zero();
    from = to = 0;
    kept.clear();
    frames.clear();
  }

  private void add(InternalRow row) {
    int[] frame = call.frame();
    if (frame.length > 0) {
      kept.add(select.apply(row).copy());
      frames.add(row.isNullAt(frame[0]) ? new int[2] : new int[] {row.getInt(frame[0]) - 1, row.getInt(frame[1])});
    } else if (call.guard() < 0 || row.getBoolean(call.guard())) {
      buffer = aggregator.reduce(buffer, read.apply(select.apply(row)));
    }
  }

  private Object resultFor(long row) {
    if (call.frame().length > 0) {
      int[] frame = frames.get((int) row);
      if (frame[0] != from || frame[1] < to) {
        buffer = aggregator.zero();
        from = to = frame[0];
      }
      for (; to < frame[1]; to++) {
        buffer = aggregator.reduce(buffer, read.apply(kept.get(to)));
      }
    } else if (row > 0) {
      return result;
    }
    return result = write.apply(aggregator.finish(buffer));
  }
}
