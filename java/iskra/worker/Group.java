package iskra.worker;

import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.InternalRow;
import scala.collection.AbstractIterator;

/** The objects of the next rows, which are read as they are asked for. */
final class Group<T> extends AbstractIterator<T> {
  private final Rows rows;
  private final Predicate<InternalRow> belongs;
  private final Function<InternalRow, T> read;
  private boolean ended;

  /** Has the rows up to the first that does not belong. */
  Group(Rows rows, Predicate<InternalRow> belongs, Function<InternalRow, T> read) {
    this.rows = rows;
    this.belongs = belongs;
    this.read = read;
  }

  /** Has the rows of the group that starts here. */
  Group(Rows rows, Request request, Function<InternalRow, T> read) {
    this(rows, startingHere(rows, request), read);
  }

  static Predicate<InternalRow> startingHere(Rows rows, Request request) {
    long first = rows.taken();
    int starts = request.input.size() - 1;
    return row -> rows.taken() == first || !row.getBoolean(starts);
  }

  @Override
  public boolean hasNext() {
    if (!ended) {
      InternalRow row = rows.peek();
      ended = row == null || !belongs.test(row);
    }
    return !ended;
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException("next on empty iterator");
    }
    return read.apply(rows.take());
  }

  /** Passes over the rows that a function has not asked for. */
  void skipRest() {
    while (hasNext()) {
      rows.take();
    }
  }
}
