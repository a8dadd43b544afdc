package cn.course;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** KeywordCounts 的课程写法：固定路径，先删除输出目录。 */
public class CourseDriver {
  static final String HDFS = "hdfs://master:9000";

  public static class Match extends Mapper<Object, Text, Text, IntWritable> {
    @Override
    protected void setup(Context context) throws IOException {
      FileSystem.get(URI.create(HDFS), new Configuration()).delete(new Path("/TOP/task"), true);
    }

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t");
      if (fields[2].contains("仙剑奇侠")) {
        context.write(new Text(fields[1]), new IntWritable(1));
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("fs.defaultFS", "hdfs://localhost:9000");
    conf.set("fs.hdfs.impl", "org.apache.hadoop.hdfs.DistributedFileSystem");
    conf.set("mapreduce.framework.name", "yarn");
    Path output = new Path(HDFS + "/TOP/" + "output".toLowerCase());
    output.getFileSystem(conf).delete(output, true);
    FileSystem.get(conf).delete(new Path("/TOP/bare"), true);
    Job job = Job.getInstance(conf);
    job.setMapperClass(Match.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path("hdfs://localhost:9000/TOP/input"));
    FileInputFormat.addInputPath(job, new Path("/TOP/input2"));
    FileOutputFormat.setOutputPath(job, output);
    job.waitForCompletion(false);
    FileSystem.get(conf).delete(new Path("/TOP/input"), true);
  }
}
