package iskra.worker;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.SimpleAnalyzer$;
import org.apache.spark.sql.catalyst.encoders.AgnosticEncoder;
import org.apache.spark.sql.catalyst.encoders.AgnosticEncoders;
import org.apache.spark.sql.catalyst.encoders.ExpressionEncoder;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Turns rows into a function's objects and back, by Spark's own encoders. What it returns is on loan. */
final class Codecs {
  private Codecs() {}

  static <T> Seq<T> seq(List<? extends T> items) {
    return CollectionConverters.<T>asScala(new ArrayList<>(items)).toList();
  }

  static Seq<Attribute> attributes(StructType schema) {
    return seq(CollectionConverters.asJava(DataTypeUtils.toAttributes(schema)));
  }

  /** Copies some columns out of Arrow, into the form in which all of Spark's code can read them. */
  static UnsafeProjection select(StructType schema, int... columns) {
    return UnsafeProjection.create(Codecs.<Expression>seq(
        Arrays.stream(columns).mapToObj(i -> new BoundReference(i, schema.apply(i).dataType(), true)).toList()));
  }

  /** Reports whether all of Spark's code can read such columns straight from Arrow, which saves a copy. */
  static boolean arePlain(StructType columns) {
    return Arrays.stream(columns.fields())
        .map(StructField::dataType)
        .allMatch(t -> t instanceof NumericType || t instanceof StringType || t instanceof BooleanType
            || t instanceof DateType || t instanceof TimestampType);
  }

  static boolean isAnyRow(AgnosticEncoder<?> encoder) {
    return encoder == AgnosticEncoders.UnboundRowEncoder$.MODULE$;
  }

  /** Makes an object of a whole row, matching a class's fields by name. */
  static Function<InternalRow, Object> reader(AgnosticEncoder<?> encoder, StructType schema) {
    ExpressionEncoder<?> unbound = isAnyRow(encoder) ? ExpressionEncoder.apply(schema) : ExpressionEncoder.apply(encoder);
    return unbound.resolveAndBind(attributes(schema), SimpleAnalyzer$.MODULE$).createDeserializer()::apply;
  }

  /** Makes an object of one column, which may be a struct of its fields. */
  static Function<InternalRow, Object> reader(AgnosticEncoder<?> encoder, StructType schema, int column) {
    if (!(schema.apply(column).dataType() instanceof StructType fields)) {
      return reader(encoder, new StructType(new StructField[] {schema.apply(column)})).compose(select(schema, column)::apply);
    }
    Function<InternalRow, Object> read = reader(encoder, fields);
    int width = fields.size();
    if (arePlain(fields)) {
      return row -> read.apply(row.getStruct(column, width));
    }
    UnsafeProjection select = select(schema, column);
    return row -> read.apply(select.apply(row).getStruct(0, width));
  }

  /** Makes a whole row of an object. */
  static Function<Object, InternalRow> rowWriter(AgnosticEncoder<?> encoder) {
    return flattened(encoder).createSerializer()::apply;
  }

  /** Makes the value of one column of an object, which may be null. */
  static Function<Object, Object> valueWriter(AgnosticEncoder<?> encoder) {
    if (encoder.isPrimitive()) { // whose box is the value
      return object -> object;
    }
    Expression serializer = ExpressionEncoder.apply(encoder).objSerializer();
    UnsafeProjection project = UnsafeProjection.create(serializer);
    DataType type = serializer.dataType();
    InternalRow holder = new GenericInternalRow(1);
    return object -> {
      holder.update(0, object);
      return project.apply(holder).get(0, type);
    };
  }

  /** Is valueWriter for a key, whose struct is to be read as a whole row. */
  static Function<Object, Object> keyWriter(AgnosticEncoder<?> encoder) {
    return encoder.dataType() instanceof StructType ? rowWriter(encoder)::apply : valueWriter(encoder);
  }

  /** The engine takes every struct for a row's columns, since a client does not say which are within an Option. */
  @SuppressWarnings("unchecked")
  private static ExpressionEncoder<Object> flattened(AgnosticEncoder<?> encoder) {
    ExpressionEncoder<Object> e = ExpressionEncoder.apply((AgnosticEncoder<Object>) encoder);
    if (e.isSerializedAsStruct() && !e.isSerializedAsStructForTopLevel()) {
      throw new UnsupportedOperationException(
          "A row or key that is an Option of a case class or tuple is not supported. Use flatMap, or wrap it in Tuple1.");
    }
    return e;
  }
}
