package iskra.worker;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** The input and the output of a call. Each frame, either way, is an Arrow stream of one batch. */
final class Rows implements AutoCloseable {
  private static final int MOST_ROWS = 1 << 14;
  private static final int MOST_BYTES = 4 << 20;

  /** How many rows are written between looks at their size. */
  private static final int SIZE_INTERVAL = 64;

  private final Wire wire;
  private final BufferAllocator allocator = new RootAllocator();
  private final VectorSchemaRoot input;
  private final VectorSchemaRoot output;
  private final ColumnarBatch batch;
  private final ArrowWriter writer;
  private final Frame frame = new Frame();

  private int next;
  private long taken;
  private boolean ended;
  private int written;

  private static final class Frame extends ByteArrayOutputStream {
    void sendOn(Wire wire) throws IOException {
      wire.write(Wire.DATA, buf, count);
      reset();
    }
  }

  Rows(Request request, Wire wire) throws IOException {
    this.wire = wire;
    input = VectorSchemaRoot.create(MessageSerializer.deserializeSchema(open(request.inputSchema)), allocator);
    output = VectorSchemaRoot.create(MessageSerializer.deserializeSchema(open(request.outputSchema)), allocator);
    batch = new ColumnarBatch(input.getFieldVectors().stream().map(ArrowColumnVector::new).toArray(ColumnVector[]::new));
    writer = ArrowWriter.create(output);
  }

  private static ReadChannel open(byte[] stream) {
    return new ReadChannel(Channels.newChannel(new ByteArrayInputStream(stream)));
  }

  /** Returns the next row without taking it, or null. It is on loan until the next call. */
  InternalRow peek() {
    while (next == batch.numRows()) {
      if (ended) {
        return null;
      }
      load();
    }
    return batch.getRow(next);
  }

  /** Returns and takes the next row, or null. */
  InternalRow take() {
    InternalRow row = peek();
    if (row != null) {
      next++;
      taken++;
    }
    return row;
  }

  /** Returns the number of the next row within the partition. */
  long taken() {
    return taken;
  }

  boolean hasEnded() {
    return ended;
  }

  private void load() {
    flush(); // the executor may be waiting for these, which may be all that a LIMIT wants
    try {
      byte[] stream = wire.read();
      if (ended = stream == null) {
        return;
      }
      ReadChannel in = open(stream);
      MessageSerializer.readMessage(in); // the schema, which is known
      try (ArrowRecordBatch read = MessageSerializer.deserializeRecordBatch(in, allocator)) {
        new VectorLoader(input).load(read);
      }
      batch.setNumRows(input.getRowCount());
      next = 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void write(InternalRow row) {
    writer.write(row);
    if (++written == MOST_ROWS || written % SIZE_INTERVAL == 1 && writer.sizeInBytes() > MOST_BYTES) {
      flush();
    }
  }

  void flush() {
    if (written == 0) {
      return;
    }
    writer.finish();
    try (ArrowStreamWriter stream = new ArrowStreamWriter(output, null, frame)) {
      stream.writeBatch();
      stream.end();
      frame.sendOn(wire);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    writer.reset();
    written = 0;
  }

  @Override
  public void close() {
    input.close();
    output.close();
    allocator.close();
  }
}
