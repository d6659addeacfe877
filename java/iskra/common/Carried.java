package iskra.common;

import org.apache.spark.broadcast.Broadcast;
import scala.reflect.ClassTag;

/** A broadcast whose value is serialised with each function that uses it. */
public final class Carried<T> extends Broadcast<T> {
  private static final long serialVersionUID = 1;

  private final T carried;

  public Carried(long id, T value, ClassTag<T> tag) {
    super(id, tag);
    carried = value;
  }

  @Override
  public T getValue() {
    return carried;
  }

  @Override
  public void doUnpersist(boolean blocking) {}

  @Override
  public void doDestroy(boolean blocking) {}
}
