package hadooplab;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.YARNRunner;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider;
import org.apache.hadoop.util.StringUtils;

/** Hadoop shows this provider each job just before it is submitted, with its paths settled. */
public class Submitter extends ClientProtocolProvider {
  // Where a job runs is for the cluster to say, and not for the driver.
  private static final String CLUSTER_KEYS =
      "fs\\.defaultFS|yarn\\.resourcemanager\\..*|mapreduce\\.(jobhistory|app-submission)\\..*"
          + "|mapreduce\\.job\\.(jar|tags)";

  @Override
  public ClientProtocol create(Configuration job) throws IOException {
    JobConf cluster = new JobConf();
    for (Map.Entry<String, String> setting : cluster) {
      if (setting.getKey().matches(CLUSTER_KEYS)) {
        job.set(setting.getKey(), setting.getValue());
      }
    }
    FileSystem hdfs = FileSystem.get(cluster);
    if (job.get(FileInputFormat.INPUT_DIR) != null) {
      supplyInput(job, hdfs);
    }
    if (job.get(FileOutputFormat.OUTDIR) != null) {
      Path output = hdfs.makeQualified(new Path(job.get(FileOutputFormat.OUTDIR)));
      job.set(FileOutputFormat.OUTDIR, output.toString());
      System.err.println("\nhadoop-lab output: " + output.toUri().getRawPath());
    }
    return new TellingRunner(job);
  }

  /** Inputs that no earlier job wrote all stand for the data, which is then read once. */
  private static void supplyInput(Configuration job, FileSystem hdfs) throws IOException {
    Set<String> inputs = new LinkedHashSet<>();
    for (String name : StringUtils.split(job.get(FileInputFormat.INPUT_DIR))) {
      Path input = hdfs.makeQualified(new Path(StringUtils.unEscapeString(name)));
      FileStatus[] found = hdfs.globStatus(input);
      boolean isThere = found != null && found.length > 0;
      String data = job.get("hadooplab.check.scratch") + "/input";
      inputs.add(StringUtils.escapeString(isThere ? input.toString() : data));
    }
    job.set(FileInputFormat.INPUT_DIR, StringUtils.join(",", inputs));
  }

  @Override
  public ClientProtocol create(InetSocketAddress tracker, Configuration job) throws IOException {
    return create(job);
  }

  @Override
  public void close(ClientProtocol runner) {}

  /** Says why a job failed, also for a driver that waits in silence or ignores the outcome. */
  private static class TellingRunner extends YARNRunner {
    private boolean hasTold;

    TellingRunner(Configuration job) {
      super(job);
    }

    @Override
    public JobStatus getJobStatus(JobID id) throws IOException, InterruptedException {
      JobStatus status = super.getJobStatus(id);
      if (!hasTold && status.isJobComplete() && status.getState() != JobStatus.State.SUCCEEDED) {
        hasTold = true;
        StringBuilder why = new StringBuilder("\nhadoop-lab failure:\n");
        for (TaskCompletionEvent event : getTaskCompletionEvents(id, 0, 10000)) {
          if (event.getStatus() != TaskCompletionEvent.Status.SUCCEEDED) {
            why.append(StringUtils.join("\n", getTaskDiagnostics(event.getTaskAttemptId())));
            why.append('\n');
          }
        }
        System.err.println(why.append(status.getFailureInfo()));
      }
      return status;
    }
  }
}
