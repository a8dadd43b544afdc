import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The whole log by rank, highest first. The shuffle does the sorting. */
public class SortByRank extends Configured implements Tool {
  public static class RankMapper extends Mapper<Object, Text, LongWritable, Text> {
    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t", -1); // -1 keeps an empty URL
      String rest = String.join("\t", fields[0], fields[1], fields[2], fields[4], fields[5]);
      context.write(new LongWritable(Long.parseLong(fields[3])), new Text(rest));
    }
  }

  public static class Descending extends LongWritable.Comparator {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return super.compare(b, bStart, bLength, a, aStart, aLength);
    }
  }

  public static class RankLastReducer extends Reducer<LongWritable, Text, Text, LongWritable> {
    @Override
    protected void reduce(LongWritable rank, Iterable<Text> rows, Context context)
        throws IOException, InterruptedException {
      for (Text row : rows) {
        context.write(row, rank);
      }
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    if (args.length < 2) {
      System.err.println("Usage: SortByRank [-D name=value]... <input>... <output>");
      return 2;
    }
    Job job = Job.getInstance(getConf(), "SortByRank");
    job.setJarByClass(SortByRank.class);
    job.setMapperClass(RankMapper.class);
    job.setMapOutputKeyClass(LongWritable.class);
    job.setMapOutputValueClass(Text.class);
    job.setSortComparatorClass(Descending.class);
    job.setNumReduceTasks(1);
    job.setReducerClass(RankLastReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    for (int i = 0; i < args.length - 1; i++) {
      FileInputFormat.addInputPath(job, new Path(args[i]));
    }
    FileOutputFormat.setOutputPath(job, new Path(args[args.length - 1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new SortByRank(), args));
  }
}
