"""Where outputs live: the output folder on this machine, and HDFS."""
