import de.learnlib.acex.AcexAnalyzers;
import de.learnlib.algorithm.LearningAlgorithm;
import de.learnlib.algorithm.PassiveLearningAlgorithm.PassiveDFALearner;
import de.learnlib.algorithm.kv.dfa.KearnsVaziraniDFA;
import de.learnlib.algorithm.kv.mealy.KearnsVaziraniMealy;
import de.learnlib.algorithm.lsharp.LSharpMealy;
import de.learnlib.algorithm.lsharp.Rule2;
import de.learnlib.algorithm.lsharp.Rule3;
import de.learnlib.algorithm.lstar.ce.ObservationTableCEXHandlers;
import de.learnlib.algorithm.lstar.closing.ClosingStrategies;
import de.learnlib.algorithm.lstar.dfa.ClassicLStarDFA;
import de.learnlib.algorithm.lstar.mealy.ExtensibleLStarMealy;
import de.learnlib.algorithm.rivestschapire.RivestSchapireDFA;
import de.learnlib.algorithm.rivestschapire.RivestSchapireMealy;
import de.learnlib.algorithm.rpni.BlueFringeEDSMDFA;
import de.learnlib.algorithm.rpni.BlueFringeRPNIDFA;
import de.learnlib.algorithm.rpni.BlueFringeRPNIMealy;
import de.learnlib.driver.simulator.MealySimulatorSUL;
import de.learnlib.oracle.membership.SULAdaptiveOracle;
import de.learnlib.oracle.membership.SimulatorOracle;
import de.learnlib.query.DefaultQuery;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Function;
import net.automatalib.alphabet.Alphabet;
import net.automatalib.alphabet.impl.Alphabets;
import net.automatalib.automaton.UniversalDeterministicAutomaton;
import net.automatalib.automaton.concept.SuffixOutput;
import net.automatalib.automaton.fsa.impl.CompactDFA;
import net.automatalib.automaton.transducer.impl.CompactMealy;
import net.automatalib.serialization.dot.DOTParsers;
import net.automatalib.util.automaton.Automata;
import net.automatalib.util.automaton.minimizer.HopcroftMinimizer;
import net.automatalib.word.Word;

/**
 * Runs one LearnLib task and prints one JSON object: {@code LearnLibDriver TASK FILE...}.
 *
 * <p>Tasks that report {@code seconds} are timed here, in a warm JVM. The others are timed from
 * outside, as a whole process.
 */
public final class LearnLibDriver {
    private static final double WARM_UP_SECONDS = 3;

    public static void main(String[] args) throws Exception {
        String task = args[0];
        switch (task) {
            case "rpni" -> learnDfa(args[1], BlueFringeRPNIDFA::new);
            case "edsm" -> learnDfa(args[1], BlueFringeEDSMDFA::new);
            case "mealy-rpni" -> learnMealy(args[1]);
            case "load" -> printFastestTime(() -> loadMealy(args[1]).size());
            case "minimize" -> {
                var machine = loadMealy(args[1]);
                printFastestTime(() -> HopcroftMinimizer.minimizeMealy(machine).size());
            }
            case "equivalence" -> {
                var left = loadMealy(args[1]);
                var right = loadMealy(args[2]);
                printFastestTime(() -> Automata.testEquivalence(left, right, left.getInputAlphabet()) ? left.size() : 0);
            }
            default -> timeActiveLearning(task, args[1], args[2]);
        }
    }

    private static void learnDfa(String path, Function<Alphabet<String>, PassiveDFALearner<String>> createLearner)
            throws Exception {
        var events = new LinkedHashSet<String>();
        var sample = new ArrayList<DefaultQuery<String, Boolean>>();
        List<String> lines = Files.readAllLines(Path.of(path));
        for (String line : lines.subList(1, lines.size())) {
            List<String> fields = Arrays.asList(line.split(" "));
            List<String> word = fields.subList(2, fields.size());
            events.addAll(word);
            sample.add(new DefaultQuery<>(Word.fromList(word), fields.get(0).equals("1")));
        }
        var learner = createLearner.apply(Alphabets.fromCollection(events));
        learner.addSamples(sample);
        System.out.println("{\"states\": " + learner.computeModel().size() + "}");
    }

    /** Each line of {@code path} is one walk: alternating inputs and outputs, separated by tabs. */
    private static void learnMealy(String path) throws Exception {
        var alphabet = new LinkedHashSet<String>();
        var sample = new ArrayList<DefaultQuery<String, Word<String>>>();
        for (String line : Files.readAllLines(Path.of(path))) {
            String[] fields = line.split("\t", -1);
            var inputs = new ArrayList<String>();
            var outputs = new ArrayList<String>();
            for (int step = 0; step + 1 < fields.length; step += 2) {
                inputs.add(fields[step]);
                outputs.add(fields[step + 1]);
            }
            alphabet.addAll(inputs);
            sample.add(new DefaultQuery<>(Word.epsilon(), Word.fromList(inputs), Word.fromList(outputs)));
        }
        var learner = new BlueFringeRPNIMealy<String, String>(Alphabets.fromCollection(alphabet));
        learner.addSamples(sample);
        System.out.println("{\"states\": " + learner.computeModel().size() + "}");
    }

    private static void timeActiveLearning(String method, String kind, String path) throws Exception {
        if (kind.equals("dfa")) {
            var target = DOTParsers.dfa().readModel(new File(path)).model;
            printFastestTime(() -> learnUntilEquivalent(createDfaLearner(method, target), target, target.getInputAlphabet()));
        } else {
            var target = loadMealy(path);
            printFastestTime(() -> learnUntilEquivalent(createMealyLearner(method, target), target, target.getInputAlphabet()));
        }
    }

    private static LearningAlgorithm.DFALearner<String> createDfaLearner(String method, CompactDFA<String> target) {
        var inputs = target.getInputAlphabet();
        var oracle = new SimulatorOracle<String, Boolean>(target);
        return switch (method) {
            case "lstar" -> new ClassicLStarDFA<>(inputs, oracle);
            case "lstar-rs" -> new RivestSchapireDFA<>(inputs, oracle);
            case "kv" -> new KearnsVaziraniDFA<>(inputs, oracle, true, AcexAnalyzers.LINEAR_FWD);
            default -> throw new IllegalArgumentException("no DFA learner named " + method);
        };
    }

    private static LearningAlgorithm.MealyLearner<String, String> createMealyLearner(
            String method, CompactMealy<String, String> target) {
        var inputs = target.getInputAlphabet();
        var oracle = new SimulatorOracle<String, Word<String>>(target);
        return switch (method) {
            case "lstar" -> new ExtensibleLStarMealy<>(
                    inputs, oracle, List.of(), ObservationTableCEXHandlers.CLASSIC_LSTAR, ClosingStrategies.CLOSE_FIRST);
            case "lstar-rs" -> new RivestSchapireMealy<>(inputs, oracle);
            case "kv" -> new KearnsVaziraniMealy<>(inputs, oracle, true, AcexAnalyzers.LINEAR_FWD);
            case "lsharp" -> new LSharpMealy<>(
                    inputs, new SULAdaptiveOracle<>(new MealySimulatorSUL<>(target)),
                    Rule2.ADS, Rule3.ADS, null, null, new Random(1));
            default -> throw new IllegalArgumentException("no Mealy learner named " + method);
        };
    }

    private static <D, M extends UniversalDeterministicAutomaton<?, String, ?, ?, ?> & SuffixOutput<String, D>>
            int learnUntilEquivalent(LearningAlgorithm<? extends M, String, D> learner, M target, Alphabet<String> inputs) {
        learner.startLearning();
        Word<String> counterexample;
        while ((counterexample = Automata.findSeparatingWord(target, learner.getHypothesisModel(), inputs)) != null) {
            learner.refineHypothesis(new DefaultQuery<>(counterexample, target.computeOutput(counterexample)));
        }
        return learner.getHypothesisModel().size();
    }

    private static CompactMealy<String, String> loadMealy(String path) throws Exception {
        return DOTParsers.mealy().readModel(new File(path)).model;
    }

    /** Prints the minimum CPU time of {@code task} on this thread, which excludes JIT compilation and GC. */
    private static void printFastestTime(Callable<Integer> task) throws Exception {
        var clock = ManagementFactory.getThreadMXBean();
        double minSeconds = Double.MAX_VALUE;
        int stateCount = 0;
        for (double totalSeconds = 0; totalSeconds < WARM_UP_SECONDS; ) {
            long start = clock.getCurrentThreadCpuTime();
            stateCount = task.call();
            double seconds = (clock.getCurrentThreadCpuTime() - start) / 1e9;
            minSeconds = Math.min(minSeconds, seconds);
            totalSeconds += seconds;
        }
        System.out.println("{\"states\": " + stateCount + ", \"seconds\": " + minSeconds + "}");
    }
}
