import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.mesos.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.mesos.protobuf.Descriptors.FileDescriptor;

/** Prints the descriptors of Mesos's v1 scheduler and operator APIs, from its own jar. */
class MesosSchema {
  static void gather(FileDescriptor file, Set<FileDescriptor> into) {
    file.getDependencies().forEach(dependency -> gather(dependency, into));
    into.add(file);
  }

  public static void main(String[] args) throws Exception {
    var files = new LinkedHashSet<FileDescriptor>();
    gather(org.apache.mesos.v1.scheduler.Protos.getDescriptor(), files);
    gather(org.apache.mesos.v1.master.Protos.getDescriptor(), files);
    var set = FileDescriptorSet.newBuilder();
    files.forEach(file -> set.addFile(file.toProto()));
    set.build().writeTo(System.out);
    System.out.flush();
  }
}
