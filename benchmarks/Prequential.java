import com.yahoo.labs.samoa.instances.*;
import java.nio.*;
import java.nio.file.*;
import java.util.*;
import moa.classifiers.Classifier;
import moa.core.SerializeUtils;
import moa.options.ClassOption;

/**
 * Tests then trains a MOA learner on rows in memory, and replaces the file of rows with its answers.
 * Prints its best time in seconds, and the bytes of the trained learner as Java serializes it.
 */
public class Prequential {
    public static void main(String[] arguments) throws Exception {
        Path file = Path.of(arguments[0]);
        int features = Integer.parseInt(arguments[1]), classes = Integer.parseInt(arguments[2]);
        double secondsToRepeatFor = Double.parseDouble(arguments[4]);

        ArrayList<Attribute> attributes = new ArrayList<>();
        ArrayList<String> labels = new ArrayList<>();
        for (int i = 0; i < features; i++) attributes.add(new Attribute("x" + i));
        for (int i = 0; i < classes; i++) labels.add("y" + i);
        attributes.add(new Attribute("y", labels));
        InstancesHeader header = new InstancesHeader(new Instances("stream", attributes, 0));
        header.setClassIndex(features);

        FloatBuffer cells = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
        Instance[] rows = new Instance[cells.remaining() / (features + 1)];
        for (int i = 0; i < rows.length; i++) {
            double[] values = new double[features + 1];
            for (int j = 0; j <= features; j++) values[j] = cells.get();
            rows[i] = new DenseInstance(1.0, values);
            rows[i].setDataset(header);
        }

        ByteBuffer answers = ByteBuffer.allocate(4 * rows.length).order(ByteOrder.LITTLE_ENDIAN);
        double best = Double.MAX_VALUE, total = 0;
        Classifier learner = null;
        for (int run = 0; run < (secondsToRepeatFor > 0 ? 2 : 1) || total < secondsToRepeatFor; run++) {
            learner = (Classifier) ClassOption.cliStringToObject(arguments[3], Classifier.class, null);
            learner.setModelContext(header);
            learner.prepareForUse();
            long start = System.nanoTime();
            for (int i = 0; i < rows.length; i++) {
                answers.putFloat(4 * i, moa.core.Utils.maxIndex(learner.getVotesForInstance(rows[i])));
                learner.trainOnInstance(rows[i]);
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            best = Math.min(best, seconds);
            total += seconds;
        }
        Files.write(file, answers.array());
        System.out.println(best + " " + SerializeUtils.measureObjectByteSize(learner));
    }
}
