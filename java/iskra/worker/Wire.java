package iskra.worker;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;

/** A worker's end of the framing that internal/pyworker/wire.go describes. */
final class Wire implements Closeable {
  static final byte DATA = 3;
  static final byte END = 4;
  static final byte FAILURE = 6;

  private final SocketChannel socket;
  private final ByteBuffer header = ByteBuffer.allocate(9).order(ByteOrder.LITTLE_ENDIAN);

  Wire(SocketChannel socket) throws IOException {
    this.socket = socket.setOption(StandardSocketOptions.SO_SNDBUF, 1 << 20);
  }

  /** Returns the payload of the next frame, or null if that is an end. */
  byte[] read() throws IOException {
    fill(header.clear());
    return header.get(0) == END ? null : fill(ByteBuffer.allocate(Math.toIntExact(header.getLong(1)))).array();
  }

  private ByteBuffer fill(ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      if (socket.read(buffer) < 0) {
        throw new EOFException("the task has ended");
      }
    }
    return buffer;
  }

  void write(byte kind, byte[] payload, int length) throws IOException {
    ByteBuffer[] frame = {header.clear().put(kind).putLong(length).flip(), ByteBuffer.wrap(payload, 0, length)};
    while (frame[0].hasRemaining() || frame[1].hasRemaining()) {
      socket.write(frame);
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
