package iskra.common;

import org.apache.spark.SparkFiles$;

/** Says where SparkFiles looks. */
public final class AddedFiles {
  /** The folder of the application itself, or null. */
  public static volatile String ofApplication;

  /** The folder of a worker, and of the threads that it starts. */
  public static final ThreadLocal<String> OF_WORKER = new InheritableThreadLocal<>();

  private AddedFiles() {}

  /** A hook: see Build. */
  public static String getRootDirectory(SparkFiles$ files) {
    String folder = OF_WORKER.get() != null ? OF_WORKER.get() : ofApplication;
    if (folder == null) {
      throw new IllegalStateException("SparkFiles needs a SparkSession that has a master.");
    }
    return folder;
  }
}
