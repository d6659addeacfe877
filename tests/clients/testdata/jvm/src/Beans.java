package cases;

import static org.apache.spark.sql.functions.*;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.*;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.function.*;
import org.apache.spark.sql.*;
import org.apache.spark.sql.api.java.*;
import org.apache.spark.sql.types.*;
import scala.Tuple2;

/** The Java API. The output is compared with Spark's. */
public class Beans {
  public enum Size { SMALL, LARGE }

  public static class Item implements Serializable {
    private String name;
    private int count;
    private BigDecimal price;
    private LocalDate sold;
    private Size size;
    private List<String> tags;
    private Map<String, Long> stock;

    public String getName() { return name; }
    public void setName(String v) { name = v; }
    public int getCount() { return count; }
    public void setCount(int v) { count = v; }
    public BigDecimal getPrice() { return price; }
    public void setPrice(BigDecimal v) { price = v; }
    public LocalDate getSold() { return sold; }
    public void setSold(LocalDate v) { sold = v; }
    public Size getSize() { return size; }
    public void setSize(Size v) { size = v; }
    public List<String> getTags() { return tags; }
    public void setTags(List<String> v) { tags = v; }
    public Map<String, Long> getStock() { return stock; }
    public void setStock(Map<String, Long> v) { stock = v; }

    @Override
    public String toString() {
      return Arrays.asList(name, count, price, sold, size, tags, stock).toString();
    }
  }

  public static class Initial implements UDF1<String, String> {
    @Override
    public String call(String name) {
      return name.substring(0, 1);
    }
  }

  static Item item(String name, int count) {
    Item item = new Item();
    item.setName(name);
    item.setCount(count);
    if (count > 1) {
      item.setPrice(new BigDecimal("9.99"));
      item.setSold(LocalDate.of(2024, 2, count));
      item.setSize(Size.LARGE);
      item.setTags(List.of("new", name));
      item.setStock(Map.of("shop", 4L));
    }
    return item;
  }

  static void print(Dataset<?> rows) {
    System.out.println(rows.schema().toDDL());
    rows.collectAsList().stream().map(String::valueOf).sorted().forEach(System.out::println);
  }

  public static void main(String[] args) throws Exception {
    SparkConf conf = new SparkConf().setAppName("beans").set("spark.sql.shuffle.partitions", "2").set("spark.ui.enabled", "false");
    try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
      System.out.println(List.of(args) + " " + System.getProperty("greeting") + " " + conf.get("spark.given") + " " + spark.conf().get("spark.given"));
      List<Item> list = List.of(item("pen", 1), item("ink", 2), item("pen", 3));
      Dataset<Item> items = spark.createDataset(list, Encoders.bean(Item.class));
      items.show(false);
      print(spark.createDataFrame(list.subList(0, 1), Item.class).select("name", "count").filter(col("count").gt(0)));

      print(items.filter((FilterFunction<Item>) i -> i.getCount() != 2).map((MapFunction<Item, Item>) i -> i, Encoders.bean(Item.class)));
      print(items.flatMap((FlatMapFunction<Item, String>) i -> Collections.nCopies(i.getCount(), i.getName()).iterator(), Encoders.STRING()));
      print(items.toDF().map((MapFunction<Row, Tuple2<String, Integer>>) r -> new Tuple2<>(r.getAs("name"), r.getAs("count")), Encoders.tuple(Encoders.STRING(), Encoders.INT())));
      StructType schema = new StructType().add("n", DataTypes.LongType, false).add("even", DataTypes.BooleanType);
      print(spark.range(3).mapPartitions((MapPartitionsFunction<Long, Row>) numbers -> {
        List<Row> rows = new ArrayList<>();
        numbers.forEachRemaining(n -> rows.add(RowFactory.create(n, n % 2 == 0)));
        return rows.iterator();
      }, Encoders.row(schema)));
      KeyValueGroupedDataset<String, Item> byName = items.groupByKey((MapFunction<Item, String>) Item::getName, Encoders.STRING());
      print(byName.mapGroups((MapGroupsFunction<String, Item, String>) (name, all) -> name + " " + all.hasNext(), Encoders.STRING()));
      print(byName.reduceGroups((ReduceFunction<Item>) (a, b) -> a.getCount() > b.getCount() ? a : b).map((MapFunction<Tuple2<String, Item>, String>) t -> t._2().toString(), Encoders.STRING()));
      System.out.println(items.select(col("count")).as(Encoders.INT()).reduce((ReduceFunction<Integer>) Integer::sum));

      spark.udf().register("plus", (UDF2<Integer, Long, Long>) (a, b) -> b == null ? null : a + b, DataTypes.LongType);
      spark.udf().register("answer", (UDF0<Integer>) () -> 42, DataTypes.IntegerType);
      spark.udf().registerJava("initial", Initial.class.getName(), DataTypes.StringType);
      items.createOrReplaceTempView("items");
      print(spark.sql("SELECT plus(count, stock['shop']), answer(), initial(name) FROM items"));
      print(items.select(
          udf((UDF1<String, List<String>>) s -> Arrays.asList(s, null), DataTypes.createArrayType(DataTypes.StringType)).apply(col("name")).as("list"),
          udf((UDF1<String, String[]>) s -> s.split(""), DataTypes.createArrayType(DataTypes.StringType)).apply(col("name")).as("array"),
          udf((UDF1<String, Map<String, Integer>>) s -> Map.of(s, 1), DataTypes.createMapType(DataTypes.StringType, DataTypes.IntegerType)).apply(col("name")).as("map"),
          udf((UDF1<Integer, Row>) n -> RowFactory.create((long) n, null), schema).apply(col("count")).as("row"),
          udf((UDF1<BigDecimal, BigDecimal>) d -> d == null ? null : d.negate(), DataTypes.createDecimalType(5, 1)).apply(col("price")).as("price"),
          udf((UDF1<java.sql.Date, LocalDate>) d -> d == null ? null : d.toLocalDate().plusDays(1), DataTypes.DateType).apply(col("sold")).as("next"),
          udf((UDF1<scala.collection.Seq<String>, Integer>) t -> t == null ? -1 : t.size(), DataTypes.IntegerType).apply(col("tags")).as("tags")).toJSON());
    }
  }
}
