package hadooplab;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapred.JobConf;

/** Calls a driver's main method once HDFS is confined, whether or not it uses ToolRunner. */
public class Launcher {
  public static void main(String[] args) throws Throwable {
    // These load the site files, which must come before the settings that override them.
    new HdfsConfiguration();
    new JobConf();
    Configuration.addDefaultResource(ScratchFileSystem.SETTINGS);
    // The cast fails, and the driver never starts, on a cluster that overrules those settings.
    ((ScratchFileSystem) FileSystem.get(new Configuration())).prepare();

    ClassLoader loader = Launcher.class.getClassLoader();
    Method main = Class.forName(args[0], true, loader).getMethod("main", String[].class);
    main.setAccessible(true);
    try {
      main.invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }
}
