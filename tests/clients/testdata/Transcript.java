import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.*;
import java.util.*;
import java.util.concurrent.CompletableFuture;

/**
 * Runs a script through JDBC, and prints it with what each line gave beneath it.
 *
 * <p>The arguments are a URL and the script's file; the password is in PASSWORD. A line is SQL, or
 * a call that starts with "!". Lines that are indented, as the output is, are passed over.
 */
public class Transcript {
  static Connection connection;
  static boolean ofSpark, withTypes;

  public static void main(String[] args) throws Exception {
    ofSpark = !args[0].startsWith("jdbc:postgresql:");
    connection = DriverManager.getConnection(args[0], "ada", System.getenv("PASSWORD"));
    for (String line : Files.readAllLines(Path.of(args[1]))) {
      if (line.startsWith("  ")) continue;
      System.out.println(line);
      // PostgreSQL has no error conditions, and its catalog has types of its own.
      withTypes = ofSpark || !line.startsWith("!") || line.startsWith("!bind");
      try {
        if (line.startsWith("!")) call(line.substring(1));
        else if (!line.isEmpty() && !line.startsWith("#")) execute(connection.createStatement(), line);
      } catch (Exception e) {
        // Spark Connect's driver throws Spark's own exceptions.
        String state = e instanceof SQLException s ? s.getSQLState() : e.getClass().getSimpleName();
        var condition = java.util.regex.Pattern.compile("\\[[A-Z_.]+]").matcher("" + e.getMessage());
        print("error " + state + (ofSpark && condition.find() ? " " + condition.group() : ""));
        System.err.println(line + ": " + e.getMessage());
      }
    }
    connection.close();
    System.exit(0); // since Hive 4's driver leaves a thread running
  }

  static void print(String line) {
    System.out.println(("  " + line.replace("\n", "\\n")).stripTrailing());
  }

  static void execute(Statement statement, String sql) throws SQLException {
    try (statement) {
      if (statement.execute(sql)) show(statement.getResultSet());
      else print("no rows");
    }
  }

  static void call(String line) throws Exception {
    String[] words = Arrays.copyOf(line.split(" "), 5);
    for (int i = 0; i < words.length; i++) if ("-".equals(words[i])) words[i] = null;
    String rest = line.substring(line.indexOf(' ') + 1);
    DatabaseMetaData meta = connection.getMetaData();
    Statement statement = connection.createStatement();
    switch (words[0]) {
      case "catalogs" -> show(meta.getCatalogs());
      case "schemas" -> show(meta.getSchemas(null, words[1]));
      case "tableTypes" -> show(meta.getTableTypes());
      case "tables" -> show(meta.getTables(null, words[1], words[2], words[3] == null ? null : words[3].split(",")));
      case "columns" -> show(meta.getColumns(null, words[1], words[2], words[3]));
      case "functions" -> show(meta.getFunctions(null, words[1], words[2]), "REMARKS", "SPECIFIC_NAME");
      case "typeInfo" -> show(meta.getTypeInfo());
      case "primaryKeys" -> show(meta.getPrimaryKeys(null, words[1], words[2]));
      case "importedKeys" -> show(meta.getImportedKeys(null, words[1], words[2]));
      case "product" -> print(meta.getDatabaseProductName() + " " + meta.getDatabaseProductVersion());
      case "keywords" -> print(meta.getSQLKeywords().contains("TBLPROPERTIES") + " " + meta.getDatabaseMajorVersion());
      case "schema" -> print(connection.getSchema());
      case "valid" -> print("" + connection.isValid(0));
      case "autoCommit" -> connection.setAutoCommit(Boolean.parseBoolean(rest));
      case "commit" -> connection.commit();
      case "rollback" -> connection.rollback();
      case "count" -> {
        statement.setFetchSize(Integer.parseInt(words[1]));
        ResultSet rows = statement.executeQuery(rest.substring(rest.indexOf(' ') + 1));
        long count = 0, sum = 0;
        for (; rows.next(); count++) sum += rows.getLong(1);
        print(count + " rows, whose sum is " + sum);
      }
      case "rewind" -> {
        ResultSet rows = connection.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY).executeQuery(rest);
        show(rows);
        rows.beforeFirst();
        show(rows);
      }
      case "timeout" -> {
        statement.setQueryTimeout(1);
        execute(statement, rest);
      }
      case "cancel" -> {
        // A cancellation that comes before the query has started is lost, so it is repeated.
        var running = CompletableFuture.runAsync(() -> {
          try {
            statement.execute(rest);
          } catch (SQLException e) {
            print("error " + e.getSQLState());
          }
        });
        while (!running.isDone()) {
          Thread.sleep(500);
          if (!running.isDone()) statement.cancel();
        }
      }
      case "bind" -> {
        PreparedStatement prepared = connection.prepareStatement(rest);
        Object[] values = {7, 1L << 40, 0.5, new java.math.BigDecimal("-12.340"), true, "it's \\ \"so\"", java.sql.Date.valueOf("2020-02-29"), new byte[] {0, -1}};
        for (int i = 0; i < rest.chars().filter(c -> c == '?').count(); i++) prepared.setObject(i + 1, values[i]);
        // PostgreSQL's driver turns to named statements and binary results at the sixth time.
        for (int i = 0; i < 6; i++) prepared.executeQuery();
        show(prepared.executeQuery());
      }
      case "batch" -> {
        PreparedStatement prepared = connection.prepareStatement(rest);
        for (int i = 1; i <= 3; i++) {
          prepared.setInt(1, i);
          prepared.addBatch();
        }
        print(prepared.executeBatch().length + " statements");
      }
      default -> throw new IllegalArgumentException(line);
    }
  }

  static void show(ResultSet rows, String... hidden) throws SQLException {
    ResultSetMetaData meta = rows.getMetaData();
    var heading = new StringJoiner(" | ");
    for (int i = 1; i <= meta.getColumnCount(); i++) {
      String type = meta.getColumnTypeName(i);
      boolean sized = meta.getColumnType(i) == Types.DECIMAL || meta.getColumnType(i) == Types.NUMERIC;
      if (sized) type += "(" + meta.getPrecision(i) + "," + meta.getScale(i) + ")";
      heading.add(meta.getColumnLabel(i) + (withTypes ? " " + type : ""));
    }
    print(heading.toString());
    while (rows.next()) {
      var cells = new StringJoiner(" | ");
      for (int i = 1; i <= meta.getColumnCount(); i++) {
        Object value = List.of(hidden).contains(meta.getColumnLabel(i)) ? "..." : rows.getObject(i);
        cells.add(value instanceof byte[] bytes ? "0x" + HexFormat.of().formatHex(bytes) : value == null ? "NULL" : value.toString());
      }
      print(cells.toString());
    }
  }
}
