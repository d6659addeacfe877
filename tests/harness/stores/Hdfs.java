import java.io.File;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hdfs.*;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs two name nodes and three data nodes in a folder, with more properties as KEY=VALUE. It prints
 * the name nodes' ports, and then answers each line of its input with one, through Hadoop's own client.
 */
public class Hdfs {
  public static void main(String[] args) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.namenode.fs-limits.min-block-size", "1024");
    conf.set("dfs.replication", "1");
    conf.set("dfs.ls.limit", "100");
    conf.set("dfs.namenode.acls.enabled", "true");
    conf.set("dfs.namenode.ec.system.default.policy", "XOR-2-1-1024k");
    for (int i = 1; i < args.length; i++) conf.set(args[i].split("=", 2)[0], args[i].split("=", 2)[1]);
    UserGroupInformation.setConfiguration(conf);
    org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(args[0]))
        .nnTopology(MiniDFSNNTopology.simpleHATopology()).numDataNodes(3)
        .hosts(UserGroupInformation.isSecurityEnabled() ? null : new String[] {"127.0.0.2", "127.0.0.3", "127.0.0.4"}).build();
    int active = 0;
    cluster.transitionToActive(active);
    cluster.getFileSystem(active).setPermission(new Path("/"), new org.apache.hadoop.fs.permission.FsPermission((short) 0777));
    System.out.println(cluster.getNameNodePort(0) + " " + cluster.getNameNodePort(1));
    for (Scanner input = new Scanner(System.in); input.hasNextLine(); ) {
      String[] words = input.nextLine().split(" ");
      DistributedFileSystem files = cluster.getFileSystem(active);
      List<Object> answer = new ArrayList<>();
      switch (words[0]) {
        case "failover" -> {
          cluster.transitionToStandby(active);
          cluster.transitionToActive(active = 1 - active);
        }
        case "list" -> {
          if (!files.exists(new Path(words[1]))) break;
          for (FileStatus f : files.listStatus(new Path(words[1]))) answer.add(f.getPath().getName());
        }
        case "read" -> answer.add(new String(files.open(new Path(words[1])).readAllBytes()).replace('\n', ' '));
        case "hosts" -> {
          for (BlockLocation b : files.getFileBlockLocations(new Path(words[1]), 0, Long.MAX_VALUE)) answer.add(b.getHosts()[0]);
        }
        case "chmod" -> files.setPermission(new Path(words[2]), new org.apache.hadoop.fs.permission.FsPermission(words[1]));
        case "mode" -> answer.add(files.getFileStatus(new Path(words[1])).getPermission());
        case "stripe" -> {
          files.mkdirs(new Path(words[1]));
          files.enableErasureCodingPolicy("XOR-2-1-1024k");
          files.setErasureCodingPolicy(new Path(words[1]), "XOR-2-1-1024k");
          try (var out = files.create(new Path(words[1], "file"))) {
            out.writeBytes("striped\n");
          }
        }
      }
      System.out.println(String.join(" ", answer.stream().map(Object::toString).toList()));
    }
    System.exit(0);
  }
}
