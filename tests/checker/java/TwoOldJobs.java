import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapred.lib.LongSumReducer;

/** KeywordCounts in the old API, as two jobs, with local paths from Windows and Linux. */
public class TwoOldJobs {
  public static class Match extends MapReduceBase implements Mapper<Object, Text, Text, LongWritable> {
    public void map(Object at, Text line, OutputCollector<Text, LongWritable> out, Reporter reporter)
        throws IOException {
      String[] fields = line.toString().split("\t");
      if (fields[2].contains("仙剑奇侠")) {
        out.collect(new Text(fields[1]), new LongWritable(1));
      }
    }
  }

  public static void main(String[] args) throws Exception {
    JobConf first = new JobConf(TwoOldJobs.class);
    first.setMapperClass(Match.class);
    first.setOutputFormat(SequenceFileOutputFormat.class);
    run(first, "D:\\data\\sogou.txt", "between");
    JobConf second = new JobConf(TwoOldJobs.class);
    second.setInputFormat(SequenceFileInputFormat.class);
    second.setReducerClass(LongSumReducer.class);
    second.setNumReduceTasks(2);
    run(second, "between", "file:///TOP/结果 1");
  }

  static void run(JobConf job, String input, String output) throws IOException {
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.setInputPaths(job, new Path(input));
    FileOutputFormat.setOutputPath(job, new Path(output));
    JobClient.runJob(job);
  }
}
