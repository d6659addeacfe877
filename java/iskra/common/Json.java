package iskra.common;

import com.fasterxml.jackson.databind.ObjectMapper;

/** Reads and writes what is exchanged with the engine. */
public final class Json {
  public static final ObjectMapper MAPPER = new ObjectMapper();

  private Json() {}
}
