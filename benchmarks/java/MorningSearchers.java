import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Each user's searches for a keyword from 07:00:00 to 08:59:59. */
public class MorningSearchers extends Configured implements Tool {
  public static class MorningMapper extends Mapper<Object, Text, Text, Text> {
    private String keyword;

    @Override
    protected void setup(Context context) {
      keyword = context.getConfiguration().get("keyword", "赶集网");
    }

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t");
      int hour = Integer.parseInt(fields[0].substring(8, 10));
      if (hour >= 7 && hour < 9 && fields[2].contains(keyword)) {
        context.write(new Text(fields[1]), new Text(fields[2]));
      }
    }
  }

  public static class JoinReducer extends Reducer<Text, Text, Text, Text> {
    @Override
    protected void reduce(Text uid, Iterable<Text> keywords, Context context)
        throws IOException, InterruptedException {
      StringBuilder joined = new StringBuilder();
      for (Text keyword : keywords) {
        joined.append(keyword.toString()).append('\t');
      }
      context.write(uid, new Text(joined.toString()));
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    if (args.length < 2) {
      System.err.println("Usage: MorningSearchers [-D name=value]... <input>... <output>");
      return 2;
    }
    Job job = Job.getInstance(getConf(), "MorningSearchers");
    job.setJarByClass(MorningSearchers.class);
    job.setMapperClass(MorningMapper.class);
    job.setReducerClass(JoinReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    for (int i = 0; i < args.length - 1; i++) {
      FileInputFormat.addInputPath(job, new Path(args[i]));
    }
    FileOutputFormat.setOutputPath(job, new Path(args[args.length - 1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new MorningSearchers(), args));
  }
}
