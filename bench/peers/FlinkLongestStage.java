import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.Collector;

/** The same job on Flink's own DataStream API. Arguments: TRACE_DIR OUTPUT, and for a cluster on this machine REST_PORT PARALLELISM JAR. */
public class FlinkLongestStage {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setString("rest.bind-address", "127.0.0.1");
    conf.setString("jobmanager.bind-host", "127.0.0.1");
    conf.setString("taskmanager.bind-host", "127.0.0.1");
    StreamExecutionEnvironment env = args.length > 2
        ? StreamExecutionEnvironment.createRemoteEnvironment("127.0.0.1", Integer.parseInt(args[2]), Integer.parseInt(args[3]), args[4])
        : StreamExecutionEnvironment.createLocalEnvironment(Runtime.getRuntime().availableProcessors(), conf);
    env.getConfig().enableObjectReuse();

    DataStream<Tuple2<Long, Long>> stages = events(env, args[0] + "/task_events", 5, "0")
        // No watermark before the end of input, so the order of the files cannot make a row late.
        .assignTimestampsAndWatermarks(WatermarkStrategy.<Tuple2<Long, Long>>noWatermarks()
            .withTimestampAssigner((e, t) -> e.f1))
        .keyBy(e -> e.f0, Types.LONG)
        // Timestamps stay in microseconds, so the gap is given in the same unit.
        .window(EventTimeSessionWindows.withGap(Duration.ofMillis(600_000_000L)))
        .aggregate(new Count());
    DataStream<Tuple2<Long, Long>> finished = events(env, args[0] + "/job_events", 3, "4");

    try (PrintWriter out = new PrintWriter(args[1]);
        CloseableIterator<Tuple2<Long, Long>> rows = stages.keyBy(e -> e.f0, Types.LONG)
            .connect(finished.keyBy(e -> e.f0, Types.LONG)).process(new Longest()).executeAndCollect()) {
      rows.forEachRemaining(r -> out.println("(" + r.f0 + "," + r.f1 + ")"));
    }
  }

  /** Returns (job, time) for each row whose column typeColumn equals type. */
  static DataStream<Tuple2<Long, Long>> events(StreamExecutionEnvironment env, String dir, int typeColumn, String type) {
    List<String> files = Arrays.stream(new File(dir).listFiles()).map(File::getPath).sorted().toList();
    return env.fromData(files).rebalance()
        .flatMap((FlatMapFunction<String, Tuple2<Long, Long>>) (path, out) -> {
          try (BufferedReader in = new BufferedReader(new InputStreamReader(
              new GZIPInputStream(new FileInputStream(path), 1 << 16), StandardCharsets.ISO_8859_1), 1 << 16)) {
            for (String line; (line = in.readLine()) != null; ) {
              String[] f = line.split(",", typeColumn + 2);
              if (f[typeColumn].equals(type)) out.collect(Tuple2.of(Long.parseLong(f[2]), Long.parseLong(f[0])));
            }
          }
        }).returns(Types.TUPLE(Types.LONG, Types.LONG));
  }

  static class Count implements AggregateFunction<Tuple2<Long, Long>, Tuple2<Long, Long>, Tuple2<Long, Long>> {
    public Tuple2<Long, Long> createAccumulator() { return Tuple2.of(0L, 0L); }
    public Tuple2<Long, Long> add(Tuple2<Long, Long> e, Tuple2<Long, Long> a) { return Tuple2.of(e.f0, a.f1 + 1); }
    public Tuple2<Long, Long> getResult(Tuple2<Long, Long> a) { return a; }
    public Tuple2<Long, Long> merge(Tuple2<Long, Long> a, Tuple2<Long, Long> b) { return Tuple2.of(a.f0, a.f1 + b.f1); }
  }

  static class Longest extends KeyedCoProcessFunction<Long, Tuple2<Long, Long>, Tuple2<Long, Long>, Tuple2<Long, Long>> {
    private transient ValueState<Long> longest;

    public void open(Configuration c) {
      longest = getRuntimeContext().getState(new ValueStateDescriptor<>("longest", Types.LONG));
    }
    public void processElement1(Tuple2<Long, Long> stage, Context c, Collector<Tuple2<Long, Long>> out) throws Exception {
      if (longest.value() == null || stage.f1 > longest.value()) longest.update(stage.f1);
    }
    public void processElement2(Tuple2<Long, Long> finish, Context c, Collector<Tuple2<Long, Long>> out) {
      c.timerService().registerEventTimeTimer(Long.MAX_VALUE);
    }
    public void onTimer(long t, OnTimerContext c, Collector<Tuple2<Long, Long>> out) throws Exception {
      if (longest.value() != null) out.collect(Tuple2.of(c.getCurrentKey(), longest.value()));
    }
  }
}
