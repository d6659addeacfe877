import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;
import org.apache.xbean.asm9.tree.ClassNode;
import org.apache.xbean.asm9.tree.MethodNode;

/**
 * Compiles one part, after it has copied the few classes of Spark's that the part changes. The
 * copies come first on the class path, and the jars stay as they are. It runs as a source file.
 */
public final class Build implements Opcodes {
  /**
   * A method of Spark's is to call the static one of the same name in a class of ours, which takes
   * the receiver first. The original stays, as NAME$spark.
   */
  private record Hook(String owner, String method, String descriptorStart, String target) {}

  private static final Hook FILES =
      new Hook("org/apache/spark/SparkFiles$", "getRootDirectory", "()", "iskra/common/AddedFiles");

  private static final List<Hook> LAUNCHER =
      List.of(
          FILES,
          new Hook("org/apache/spark/sql/connect/RelationalGroupedDataset", "selectNumericColumns", "(", "iskra/launcher/Hooks"),
          new Hook("org/apache/spark/sql/connect/Dataset", "show", "(IIZ)", "iskra/launcher/Hooks"),
          new Hook("org/apache/spark/sql/SparkSession$", "lookupCompanion", "(", "iskra/launcher/Hooks"),
          new Hook(
              "org/apache/spark/sql/connect/DataStreamWriter", "foreachBatch", "(Lscala/Function2;", "iskra/launcher/Hooks"),
          new Hook(
              "org/apache/spark/SparkThrowableHelper$",
              "getMessage",
              "(Ljava/lang/String;Lscala/collection/immutable/Map;Ljava/lang/String;)",
              "iskra/launcher/Hooks"));

  /** Classes of Spark's engine that the client's methods name, and that reflection must therefore find. */
  private static final List<String> NAMED =
      List.of(
          "ExperimentalMethods", "SparkSessionExtensions", "execution/QueryExecution", "internal/SessionState",
          "internal/SharedState", "sources/BaseRelation", "util/ExecutionListenerManager");

  public static void main(String[] args) throws IOException {
    Path dir = Path.of(args[0]);
    Path classes = Files.createDirectory(dir.resolve("classes"));
    boolean launcher = args[1].equals("launcher");
    for (Hook hook : launcher ? LAUNCHER : List.of(FILES)) {
      write(classes, hooked(hook));
    }
    if (launcher) {
      write(classes, emptyContext());
      for (String name : NAMED) {
        ClassNode empty = new ClassNode();
        empty.visit(V17, ACC_PUBLIC, "org/apache/spark/sql/" + name, null, "java/lang/Object", null);
        write(classes, empty);
      }
    }
    String path = classes + File.pathSeparator + System.getProperty("java.class.path");
    List<String> options = new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", path, "-d", classes.toString()));
    for (String part : List.of("common", args[1])) {
      try (Stream<Path> files = Files.list(dir.resolve("iskra").resolve(part))) {
        files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(options::add);
      }
    }
    System.exit(ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(String[]::new)));
  }

  private static ClassNode hooked(Hook hook) throws IOException {
    ClassNode node = read(hook.owner);
    MethodNode original =
        node.methods.stream()
            .filter(m -> m.name.equals(hook.method) && m.desc.startsWith(hook.descriptorStart))
            .filter(m -> (m.access & ACC_BRIDGE) == 0)
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("These jars lack " + hook));
    MethodVisitor call = node.visitMethod(original.access, original.name, original.desc, original.signature, null);
    original.name += "$spark";
    original.access = ACC_PUBLIC;
    String descriptor = "(L" + hook.owner + ";" + original.desc.substring(1);
    int slot = 0;
    for (Type argument : Type.getArgumentTypes(descriptor)) {
      call.visitVarInsn(argument.getOpcode(ILOAD), slot);
      slot += argument.getSize();
    }
    call.visitMethodInsn(INVOKESTATIC, hook.target, hook.method, descriptor, false);
    call.visitInsn(Type.getReturnType(descriptor).getOpcode(IRETURN));
    call.visitMaxs(0, 0);
    return node;
  }

  /** Returns a SparkContext whose every method refuses, with one more constructor for Context. */
  private static ClassNode emptyContext() throws IOException {
    ClassNode node = read("org/apache/spark/SparkContext");
    List<MethodNode> methods = List.copyOf(node.methods);
    node.fields.clear();
    node.methods.clear();
    node.visibleAnnotations = null;
    for (MethodNode m : methods) {
      if ((m.access & ACC_PUBLIC) != 0 && !m.name.startsWith("$anonfun")) {
        MethodVisitor refusal = node.visitMethod(m.access, m.name, m.desc, m.signature, null);
        refusal.visitLdcInsn(m.name.replaceFirst("\\$default\\$.*", ""));
        refusal.visitMethodInsn(
            INVOKESTATIC, "iskra/launcher/Context", "refusal", "(Ljava/lang/String;)Ljava/lang/RuntimeException;", false);
        refusal.visitInsn(ATHROW);
        refusal.visitMaxs(0, 0);
      }
    }
    MethodVisitor constructor = node.visitMethod(ACC_PROTECTED, "<init>", "(Ljava/lang/Void;)V", null, null);
    constructor.visitVarInsn(ALOAD, 0);
    constructor.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
    constructor.visitInsn(RETURN);
    constructor.visitMaxs(0, 0);
    return node;
  }

  private static ClassNode read(String name) throws IOException {
    try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
      ClassNode node = new ClassNode();
      new ClassReader(in).accept(node, 0);
      return node;
    }
  }

  private static void write(Path classes, ClassNode node) throws IOException {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    node.accept(writer);
    Path file = classes.resolve(node.name + ".class");
    Files.createDirectories(file.getParent());
    Files.write(file, writer.toByteArray());
  }
}
