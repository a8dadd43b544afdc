import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The number of purchases from each email domain. */
public class EmailDomains extends Configured implements Tool {
  public static class DomainMapper extends Mapper<Object, Text, Text, IntWritable> {
    private static final IntWritable ONE = new IntWritable(1);

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      // The address may hold hyphens, so its end is found from the right.
      String row = line.toString();
      int end = row.lastIndexOf('-', row.lastIndexOf('-') - 1);
      String domain = row.substring(row.lastIndexOf('@', end), end).toLowerCase(Locale.ROOT);
      context.write(new Text(domain), ONE);
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    if (args.length < 2) {
      System.err.println("Usage: EmailDomains [-D name=value]... <input>... <output>");
      return 2;
    }
    Job job = Job.getInstance(getConf(), "EmailDomains");
    job.setJarByClass(EmailDomains.class);
    job.setMapperClass(DomainMapper.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    for (int i = 0; i < args.length - 1; i++) {
      FileInputFormat.addInputPath(job, new Path(args[i]));
    }
    FileOutputFormat.setOutputPath(job, new Path(args[args.length - 1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new EmailDomains(), args));
  }
}
