package iskra.worker;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.SimpleAnalyzer$;
import org.apache.spark.sql.catalyst.encoders.ExpressionEncoder;
import org.apache.spark.sql.catalyst.encoders.RowEncoder$;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.MutableProjection;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.Option;
import scala.collection.immutable.Seq;

/** Computes a row of results for each row. */
final class Scalars {
  private Scalars() {}

  static void run(Request request, Rows rows) {
    List<Request.Call> calls = request.calls();
    List<Function<InternalRow, Object>> functions = calls.stream().map(call -> prepare(request, call)).toList();
    int[] guards = calls.stream().mapToInt(Request.Call::guard).toArray();
    Object[] results = new Object[guards.length];
    InternalRow out = new GenericInternalRow(results);
    for (InternalRow row; (row = rows.take()) != null; ) {
      for (int i = 0; i < guards.length; i++) {
        results[i] = guards[i] < 0 || row.getBoolean(guards[i]) ? functions.get(i).apply(row) : null;
      }
      rows.write(out);
    }
  }

  @SuppressWarnings("unchecked")
  private static Function<InternalRow, Object> prepare(Request request, Request.Call call) {
    Step step = call.first();
    if (request.shape.equals("empty")) {
      return row -> Aggregates.ofNoRows(step);
    } else if (!step.typed()) {
      return ofColumns(request, call);
    }
    Function1<Object, Object> function = (Function1<Object, Object>) step.function();
    return Codecs.reader(step.inputs().get(0), request.input, call.args()[0])
        .andThen(function::apply)
        .andThen(Codecs.keyWriter(step.output()));
  }

  /** Has Spark's own expression make the call, so that nulls, conversions and errors are as they are there. */
  private static Function<InternalRow, Object> ofColumns(Request request, Request.Call call) {
    StructType args = new StructType(
        Arrays.stream(call.args()).mapToObj(i -> request.input.apply(i)).toArray(StructField[]::new));
    boolean inPlace = Codecs.arePlain(args);
    Seq<Attribute> attributes = Codecs.attributes(inPlace ? request.input : args);
    Seq<Expression> children =
        Codecs.seq(IntStream.range(0, args.size()).mapToObj(i -> attributes.apply(inPlace ? call.args()[i] : i)).toList());
    for (Step step : call.steps()) {
      children = Codecs.seq(List.of(expression(step, children)));
    }
    NamedExpression named = new Alias(
        children.head(), "result", NamedExpression.newExprId(), Codecs.seq(List.of()), Option.empty(), Codecs.seq(List.of()));
    LogicalPlan plan = new Project(Codecs.seq(List.of(named)), LocalRelation$.MODULE$.apply(attributes));
    plan = SimpleAnalyzer$.MODULE$.execute(plan);
    SimpleAnalyzer$.MODULE$.checkAnalysis(plan);

    MutableProjection project = MutableProjection.create(plan.expressions(), attributes);
    project.initialize(request.partition);
    DataType type = children.head().dataType();
    Function<InternalRow, Object> compute = row -> ((InternalRow) project.apply(row)).get(0, type);
    return inPlace ? compute : compute.compose(Codecs.select(request.input, call.args())::apply);
  }

  private static Expression expression(Step step, Seq<Expression> children) {
    List<Option<ExpressionEncoder<?>>> inputs = new ArrayList<>();
    step.inputs().forEach(e -> inputs.add(Codecs.isAnyRow(e) ? Option.empty() : Option.apply(ExpressionEncoder.apply(e))));
    // The client makes up a strict encoder for a function that has only a type, whose results classic Spark takes leniently.
    boolean hasOnlyType =
        step.output() == null || step.output().equals(RowEncoder$.MODULE$.encoderForDataType(step.result(), false)) && inputs.isEmpty();
    Option<ExpressionEncoder<?>> output = hasOnlyType ? Option.empty() : Option.apply(ExpressionEncoder.apply(step.output()));
    Option<String> name = step.name().equals("UDF") ? Option.empty() : Option.apply(step.name());
    int arity = arity(step.function());
    if (arity != children.size()) {
      throw new IllegalArgumentException(
          "The function " + step.name() + " takes " + arity + " arguments, but has " + children.size() + ".");
    }
    return new ScalaUDF(step.function(), step.result(), children, Codecs.seq(inputs), output, name, true, step.deterministic());
  }

  private static int arity(Object function) {
    try {
      int arity = 0;
      while (!Class.forName("scala.Function" + arity).isInstance(function)) {
        arity++;
      }
      return arity;
    } catch (ClassNotFoundException e) {
      throw new IllegalArgumentException(function.getClass() + " is not a function.");
    }
  }
}
