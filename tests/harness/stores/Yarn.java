import java.util.*;
import org.apache.hadoop.ha.HAServiceProtocol.*;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;

/**
 * Runs the resource managers a and b, and a node manager on each host that is named, by the files on the class path.
 * It prints a line when they are ready, and then answers each line of its input with one. Hadoop's MiniYARNCluster
 * would give all nodes one name, and bind them to this machine's address.
 */
public class Yarn {
  static final StateChangeRequestInfo BY_HAND = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
  static final ResourceManager[] managers = {new ResourceManager(), new ResourceManager()};
  static final Map<String, NodeManager> nodes = new HashMap<>();
  static int active;

  public static void main(String[] hosts) throws Exception {
    Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    DefaultMetricsSystem.setMiniClusterMode(true);
    UserGroupInformation.setConfiguration(new YarnConfiguration());
    for (int i = 0; i < managers.length; i++) {
      YarnConfiguration conf = new YarnConfiguration();
      conf.set("yarn.resourcemanager.ha.id", i == 0 ? "a" : "b");
      managers[i].init(conf);
      managers[i].start();
    }
    asAdmin(() -> context().getRMAdminService().transitionToActive(BY_HAND));
    context().getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance("fast")));
    for (String host : hosts) startNode(host);
    System.out.println("ready");
    for (Scanner input = new Scanner(System.in); input.hasNextLine(); ) {
      List<Object> answer = new ArrayList<>();
      carryOut(input.nextLine().split(" "), answer);
      System.out.println(String.join("\t", answer.stream().map(field -> String.valueOf(field).replaceAll("\\s", " ")).toList()));
    }
    nodes.values().forEach(NodeManager::stop);
    System.exit(0);
  }

  static void carryOut(String[] words, List<Object> answer) throws Exception {
    CapacityScheduler scheduler = (CapacityScheduler) context().getScheduler();
    switch (words[0]) {
      case "failover" -> asAdmin(() -> {
        context().getRMAdminService().transitionToStandby(BY_HAND);
        active = 1 - active;
        context().getRMAdminService().transitionToActive(BY_HAND);
      });
      case "applications" -> context().getRMApps().keySet().stream().sorted().forEach(answer::add);
      case "report" -> {
        RMApp app = context().getRMApps().get(ApplicationId.fromString(words[1]));
        ApplicationReport r = app.createAndGetApplicationReport(null, true);
        answer.addAll(Arrays.asList(r.getName(), r.getUser(), r.getQueue(), r.getYarnApplicationState(), r.getFinalApplicationStatus(), r.getDiagnostics(),
            r.getTrackingUrl(), r.getApplicationType(), new TreeSet<>(r.getApplicationTags()), r.getPriority().getPriority(), app.getAppAttempts().size()));
      }
      case "containers" -> {
        var attempt = context().getRMApps().get(ApplicationId.fromString(words[1])).getCurrentAppAttempt();
        var info = attempt == null ? null : scheduler.getSchedulerAppInfo(attempt.getAppAttemptId());
        for (RMContainer c : new TreeSet<>(info == null ? List.of() : info.getLiveContainers())) {
          answer.add(c.isAMContainer() + " " + c.getContainerId() + " " + c.getAllocatedNode().getHost() + " " + c.getAllocatedResource().getMemorySize() + " " + c.getAllocatedResource().getVirtualCores());
        }
      }
      case "kill" -> asAdmin(() -> context().getClientRMService().forceKillApplication(KillApplicationRequest.newInstance(ApplicationId.fromString(words[1]))));
      case "preempt" -> scheduler.markContainerForKillable(scheduler.getRMContainer(ContainerId.fromString(words[1])));
      case "label" -> context().getNodeLabelManager().replaceLabelsOnNode(Map.of(NodeId.newInstance(words[1], 0), Set.of(Arrays.copyOfRange(words, 2, words.length))));
      case "drain" -> context().getDispatcher().getEventHandler().handle(new RMNodeDecommissioningEvent(nodes.get(words[1]).getNMContext().getNodeId(), 600));
      case "stop" -> nodes.remove(words[1]).stop();
      case "start" -> startNode(words[1]);
      case "roll" -> {
        var roll = context().getAMRMTokenSecretManager().getClass().getDeclaredMethod("rollMasterKey");
        roll.setAccessible(true);
        roll.invoke(context().getAMRMTokenSecretManager());
        context().getNMTokenSecretManager().rollMasterKey();
      }
      case "activate" -> {
        context().getAMRMTokenSecretManager().activateNextMasterKey();
        context().getNMTokenSecretManager().activateNextMasterKey();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
  }

  static RMContext context() {
    return managers[active].getRMContext();
  }

  interface Action {
    void run() throws Exception;
  }

  static void asAdmin(Action action) throws Exception {
    UserGroupInformation.getLoginUser().doAs((java.security.PrivilegedExceptionAction<Void>) () -> {
      action.run();
      return null;
    });
  }

  static void startNode(String host) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    for (String port : List.of("address", "localizer.address", "webapp.address")) conf.set("yarn.nodemanager." + port, host + ":0");
    for (String kind : List.of("local", "log")) conf.set("yarn.nodemanager." + kind + "-dirs", new java.io.File(host, kind).getAbsolutePath());
    NodeManager node = new NodeManager();
    node.init(conf);
    node.start();
    nodes.put(host, node);
    while (context().getScheduler().getSchedulerNode(node.getNMContext().getNodeId()) == null) Thread.sleep(50);
  }
}
