package iskra.launcher;

import com.fasterxml.jackson.core.type.TypeReference;
import iskra.common.Json;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * Runs an application's main method, as spark-submit does. Its arguments are the path of iskra, and
 * then the application's. Start reading at Builder, to which Hooks leads SparkSession.builder().
 */
public final class Main {
  /** The status with which spark-submit exits if there is no such class. */
  private static final int NO_CLASS = 101;

  static String iskra;
  static ClassLoader loader;
  static final List<Path> JARS = new ArrayList<>();
  static volatile boolean failed;

  private Main() {}

  public static void main(String[] args) throws Throwable {
    iskra = args[0];
    handedOver().forEach((key, value) -> {
      if (!value.isEmpty()) {
        System.setProperty(key, value);
      }
    });
    List<URL> urls = new ArrayList<>();
    for (String jar : System.getProperty("spark.jars").split(",")) {
      JARS.add(Path.of(jar));
      urls.add(Path.of(jar).toUri().toURL());
    }
    loader = new Loader(urls.toArray(URL[]::new));
    Thread.currentThread().setContextClassLoader(loader);
    Method main = find(System.getProperty("spark.iskra.java.mainClass"));
    try {
      MethodHandles.lookup().unreflect(main).asFixedArity().invoke(Arrays.copyOfRange(args, 1, args.length));
    } catch (Throwable e) {
      failed = true;
      throw e;
    }
  }

  /** Reads the properties from the descriptor of internal/conf/handover.go. */
  private static Map<String, String> handedOver() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile("/dev/fd/" + System.getenv("ISKRA_CONF_FD"), "r")) {
      byte[] text = new byte[(int) file.length()];
      file.seek(0);
      file.readFully(text);
      return Json.MAPPER.readValue(text, new TypeReference<Map<String, String>>() {});
    }
  }

  private static Method find(String name) {
    try {
      Method main = Class.forName(name, false, loader).getMethod("main", String[].class);
      if (Modifier.isStatic(main.getModifiers())) {
        main.setAccessible(true);
        return main;
      }
    } catch (ClassNotFoundException e) {
      System.err.println("iskra submit: there is no class " + name + " in " + JARS);
      System.exit(NO_CLASS);
    } catch (NoSuchMethodException e) {
      // Said below.
    }
    System.err.println("iskra submit: " + name + " has no public static main(String[])");
    System.exit(1);
    return null;
  }

  /** Loads the application, and says why the classes of Spark's engine are missing. */
  private static final class Loader extends URLClassLoader {
    private static final Map<String, String> MISSING =
        Map.of(
            "ml", "MLlib is for Python and Go programs",
            "mllib", "MLlib is for Python and Go programs",
            "graphx", "GraphX is built on RDDs",
            "streaming", "DStreams are built on RDDs, unlike Structured Streaming",
            "sql", "This class is part of Spark's own engine");

    static {
      registerAsParallelCapable();
    }

    Loader(URL[] urls) {
      super(urls, Main.class.getClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      try {
        return super.findClass(name);
      } catch (ClassNotFoundException e) {
        String[] parts = name.split("\\.");
        String why = name.startsWith("org.apache.spark.") ? MISSING.get(parts[3]) : null;
        if (why == null || !isLinking()) {
          throw e;
        }
        throw new NoClassDefFoundError(name + " is not supported. " + why + ": " + Context.ONLY_SQL);
      }
    }

    /** Tells a use of a class from a search by reflection, which expects the usual exception. */
    private static boolean isLinking() {
      return StackWalker.getInstance()
          .walk(frames -> frames
              .map(StackWalker.StackFrame::getClassName)
              .dropWhile(caller -> caller.equals(Loader.class.getName()) || caller.equals(ClassLoader.class.getName()))
              .limit(1)
              .noneMatch(Class.class.getName()::equals));
    }
  }
}
