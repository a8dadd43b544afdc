import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The ten largest distinct numbers: each mapper keeps its own ten, and the reducer picks. */
public class TopN extends Configured implements Tool {
  private static final int TOP = 10;

  private static void keep(TreeSet<Long> largest, long number) {
    largest.add(number);
    if (largest.size() > TOP) {
      largest.pollFirst();
    }
  }

  public static class TopMapper extends Mapper<Object, Text, NullWritable, LongWritable> {
    private final TreeSet<Long> largest = new TreeSet<>();

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      keep(largest, Long.parseLong(line.toString().trim()));
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      for (long number : largest) {
        context.write(NullWritable.get(), new LongWritable(number));
      }
    }
  }

  public static class TopReducer
      extends Reducer<NullWritable, LongWritable, NullWritable, LongWritable> {
    @Override
    protected void reduce(NullWritable nothing, Iterable<LongWritable> numbers, Context context)
        throws IOException, InterruptedException {
      TreeSet<Long> largest = new TreeSet<>();
      for (LongWritable number : numbers) {
        keep(largest, number.get());
      }
      List<Long> descending = new ArrayList<>(largest);
      descending.sort(Collections.reverseOrder());
      for (long number : descending) {
        context.write(nothing, new LongWritable(number));
      }
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    if (args.length < 2) {
      System.err.println("Usage: TopN [-D name=value]... <input>... <output>");
      return 2;
    }
    Job job = Job.getInstance(getConf(), "TopN");
    job.setJarByClass(TopN.class);
    job.setMapperClass(TopMapper.class);
    job.setNumReduceTasks(1);
    job.setReducerClass(TopReducer.class);
    job.setOutputKeyClass(NullWritable.class);
    job.setOutputValueClass(LongWritable.class);
    for (int i = 0; i < args.length - 1; i++) {
      FileInputFormat.addInputPath(job, new Path(args[i]));
    }
    FileOutputFormat.setOutputPath(job, new Path(args[args.length - 1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new TopN(), args));
  }
}
