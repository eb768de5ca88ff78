import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs an exported job on a Flink cluster inside this process. It stands in
 * for Flink's SQL client, which conda-forge's package has only in part.
 */
public class RunJob {
    private static final Pattern SET = Pattern.compile("SET '(.*)' = '(.*)'");

    public static void main(String[] arguments) throws Exception {
        String script = Files.readString(Path.of(arguments[0]));
        TableEnvironment flink = TableEnvironment.create(configuration());
        // A blank line follows each statement, and a literal has no line break.
        for (String text : script.split(";\n(\n|$)")) {
            String statement = text.replaceAll("(?m)^--.*\n", "").strip();
            Matcher set = SET.matcher(statement);
            try {
                if (set.matches()) {
                    flink.getConfig().set(set.group(1), set.group(2));
                } else {
                    flink.executeSql(statement).await();
                }
            } catch (Exception | AssertionError failure) {
                System.err.println(statement.lines().findFirst().orElse(""));
                failure.printStackTrace();
                System.exit(1);
            }
        }
        System.exit(0);
    }

    private static Configuration configuration() {
        Configuration configuration = new Configuration();
        for (String address : new String[] {
            "jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host", "rest.address", "rest.bind-address",
        }) {
            configuration.setString(address, "127.0.0.1");
        }
        configuration.setString("rest.bind-port", "0");
        configuration.setString("execution.target", "local");
        configuration.setString("parallelism.default", "2");
        configuration.setString("restart-strategy.type", "none");
        // Hundreds of small exchanges each need a few buffers.
        configuration.setString("taskmanager.memory.segment-size", "4kb");
        configuration.setString("taskmanager.memory.network.min", "256mb");
        configuration.setString("taskmanager.memory.network.max", "256mb");
        return configuration;
    }
}
