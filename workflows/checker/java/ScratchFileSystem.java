package hadooplab;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** HDFS as a checked program sees it: hdfs://any-host/x is scratch/root/x on this cluster. */
public class ScratchFileSystem extends DistributedFileSystem {
  static final String SETTINGS = "hadoop-lab-check.xml";

  static {
    // A task gets this class from its job, but its code may also start from a new Configuration.
    Configuration.addDefaultResource(SETTINGS);
  }

  private String root;
  private String[] realFolders;

  @Override
  public void initialize(URI asked, Configuration conf) throws IOException {
    URI scratch = new Path(conf.get("hadooplab.check.scratch")).toUri();
    String staging = conf.get("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging");
    String history = "mapreduce.jobhistory.intermediate-done-dir";
    String user = UserGroupInformation.getCurrentUser().getShortUserName();
    root = scratch.getPath() + "/root";
    realFolders = new String[] {
      scratch.getPath(),
      pathOf(new Path(staging, user + "/.staging")),
      pathOf(new Path(conf.get(history, staging + "/history/done_intermediate"))),
    };
    super.initialize(scratch.resolve("/"), conf);
  }

  /** Hadoop looks at the parents of a file that it caches, so those of real folders must exist. */
  void prepare() throws IOException {
    for (String folder : realFolders) {
      mkdirs(new Path(folder).getParent());
    }
  }

  /** Every operation of DistributedFileSystem passes its paths through this method. */
  @Override
  protected Path fixRelativePart(Path path) {
    String name = pathOf(super.fixRelativePart(path));
    String moved = isReal(name) ? name : root + name.replace(':', '_');
    return new Path(getUri().getScheme(), getUri().getAuthority(), moved);
  }

  /** And then through this one, so an operation that skipped the first is refused. */
  @Override
  protected void checkPath(Path path) {
    if (!isReal(pathOf(path))) {
      throw new IllegalArgumentException(path + " lies outside the check's scratch space");
    }
  }

  @Override
  public Path makeQualified(Path path) {
    return fixRelativePart(path);
  }

  @Override
  public Path resolvePath(Path path) throws IOException {
    return super.resolvePath(fixRelativePart(path));
  }

  private boolean isReal(String name) {
    for (String folder : realFolders) {
      if ((name + "/").startsWith(folder + "/")) {
        return true;
      }
    }
    return false;
  }

  private static String pathOf(Path path) {
    return path.toUri().getPath();
  }
}
