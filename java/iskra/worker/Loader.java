package iskra.worker;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Loads the jars and classes of a session. Workers that have the same ones share it. */
final class Loader extends URLClassLoader {
  private static final int MOST_KEPT = 32;

  private static final Map<List<JsonNode>, Loader> RECENT =
      new LinkedHashMap<>(MOST_KEPT, 1, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<List<JsonNode>, Loader> eldest) {
          return size() > MOST_KEPT;
        }
      };

  static {
    registerAsParallelCapable();
  }

  /** The file of each class, by its path within the class path. */
  private final JsonNode classes;

  private Loader(JsonNode jars, JsonNode classes) throws IOException {
    super(new URL[0], Loader.class.getClassLoader());
    this.classes = classes;
    for (JsonNode jar : jars) {
      addURL(Path.of(jar.asText()).toUri().toURL());
    }
  }

  static synchronized Loader of(JsonNode jars, JsonNode classes) throws IOException {
    Loader loader = RECENT.get(List.of(jars, classes));
    if (loader == null) {
      RECENT.put(List.of(jars, classes), loader = new Loader(jars, classes));
    }
    return loader;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    JsonNode file = classes.get(name.replace('.', '/') + ".class");
    if (file == null) {
      return super.findClass(name);
    }
    try {
      byte[] code = Files.readAllBytes(Path.of(file.asText()));
      return defineClass(name, code, 0, code.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }
}
