package library;

/** Is in a jar of its own, for --jars. */
public class Library {
  public static String name() {
    return "from the library";
  }
}
