#include "cli/command_line.h"

#include "base/system.h"
#include "cli/commands.h"
#include "script/library.h"

#include <CLI/CLI.hpp>

#include <filesystem>

namespace gm {
namespace {

class Parser {
public:
    Parser()
    {
        m_app.set_version_flag("--version", "GraphMedic " GRAPHMEDIC_VERSION);
        m_app.require_subcommand(0, 1);
        m_app.footer(
            "Exit status: 0 for no errors, 1 for errors found or left, 2 for wrong usage or a file that cannot be "
            "read or written.");

        CLI::App& check = addModelCommand("check", "Sum up the faults by cause, and say what to do next", runCheck);
        addCheckOptions(check);
        check.add_flag("--no-trial", m_options.skipsTrials, "Try no repair, for a quick verdict");
        addRepairOptions(
            addModelCommand("repair", "Apply the automatic repairs and any named passes, and save", runRepair));
        CLI::App& deploy =
            addModelCommand("deploy", "Repair, convert and verify, and write a folder with code that runs", runDeploy);
        addRepairOptions(deploy);
        deploy.get_option("--output")->type_name("FOLDER")->description("For the model, its sample, run.py and report");

        CLI::App& inspect = addModelCommand("inspect", "Show inputs, outputs, ops and functions", runInspect);
        addAnalysisOptions(inspect);
        inspect.add_flag("--tensors", m_options.listsTensors, "List the dtype and shape of every tensor");

        CLI::App& explain = addModelCommand("explain", "Find the cause of a runtime's error message", runExplain);
        explain.add_option("ERROR", m_options.errorText, "The message or the whole traceback; - reads standard input")
            ->required();
        addAnalysisOptions(explain);

        CLI::App& convert = addModelCommand("convert", "Save in another format", runConvert);
        addOutputOptions(convert)->required();

        CLI::App& diff = addModelCommand("diff", "List the nodes that differ between two models", runDiff);
        diff.add_option("OTHER", m_options.otherModel, "The model to compare it with")->required();
        diff.add_flag("--json", m_options.isJson, "Print JSON");

        CLI::App& render = addModelCommand("render", "Draw the graph with its faults", runRender);
        render.add_option("-o,--output", m_options.output, "The picture")->type_name("OUT.svg|png|dot")->required();
        render.add_option("--around", m_options.around, "Draw only what lies near this node")->type_name("NODE");
        render.add_option("--view", m_options.view, "Every node, or the layers from input to output")
            ->type_name("ops|network");
        render.add_option("--target", m_options.target, "The runtime whose faults to mark")->type_name("T");

        CLI::App& verify = addModelCommand("verify", "Load and run the model in your own runtime", runVerify);
        verify.add_option("--against", m_options.otherModel, "Compare the outputs with this model's")
            ->type_name("ORIGINAL");
        addAnalysisOptions(verify);
        addRuntimeOptions(verify);
        addConversionOptions(verify);
        addSelectOpsOption(verify);

        addReduceOptions(addModelCommand("reduce", "Write the smallest part that still fails", runReduce));

        CLI::App& passes = addCommand("passes", "List the passes, or print the script of one", runPasses);
        CLI::App& checks = addCommand("checks", "List the checks, or print the help on one", runChecksList);
        for (CLI::App* list : {&passes, &checks})
            list->add_flag("--markdown", m_options.isMarkdown, "Print the manual's page");
        passes.add_option("NAME", m_options.topic, "The pass whose script to print");
        passes.add_flag("--json", m_options.isJson, "List them as JSON, with their rules");
        checks.add_option("NAME", m_options.topic, "The check whose help to print");
        addTargetOptions(addCommand("targets", "List the runtimes that a model can be checked for", runTargets));
    }

    int run(std::vector<std::string> arguments, Console& console)
    {
        m_options.library = std::make_shared<const Library>(configurationFolder());
        m_options.words = arguments;
        m_options.words.insert(m_options.words.begin(), "graphmedic");
        std::ranges::reverse(arguments);
        try {
            m_app.parse(arguments);
        } catch (const CLI::ParseError& error) {
            return m_app.exit(error, console.out, console.err) == 0 ? kNoErrors : kCannotWork;
        }
        if (m_command == nullptr) {
            console.err << m_app.help();
            return kCannotWork;
        }
        try {
            return m_command(m_options, console);
        } catch (const std::bad_alloc&) {
            throw CannotWork("There is not enough memory to {} {}.", m_app.get_subcommands().front()->get_name(),
                             m_options.model);
        }
    }

private:
    using Command = int (*)(const Options&, Console&);

    CLI::App& addCommand(const std::string& name, const std::string& description, Command command)
    {
        return *m_app.add_subcommand(name, description)->callback([this, command] { m_command = command; });
    }

    CLI::App& addModelCommand(const std::string& name, const std::string& description, Command command)
    {
        CLI::App& app = addCommand(name, description, command);
        app.add_option(
               "MODEL", m_options.model,
               "A Keras file, SavedModel, GraphDef, MetaGraph, event file, checkpoint or IR, or an archive of one")
            ->required();
        app.add_option("--checkpoint", m_options.checkpoint,
                       "The values of the variables: a prefix, a file or a folder")
            ->type_name("PREFIX");
        app.add_option("--tags", m_options.tags, "The graph to take from a SavedModel that has several")
            ->type_name("TAG,...");
        app.add_option("--python", m_options.python, "A Python that has TensorFlow; by default one is looked for")
            ->type_name("PATH");
        app.add_option("--timeout", m_options.runtimeLimit, "Seconds that the runtime may take")
            ->check(CLI::Range(0.001, 1e6))
            ->capture_default_str();
        app.add_option("--custom-objects", m_options.keras.customObjects,
                       "Python that defines the custom layers of a Keras file")
            ->type_name("FILE.py");
        app.add_flag("--trust-code", m_options.keras.trustsCode,
                     "Let Keras run the code in the file, such as a Lambda's");
        return app;
    }

    void addAnalysisOptions(CLI::App& app)
    {
        app.add_option("--target", m_options.target, "The runtime that has to load the model")->type_name("T");
        app.add_option("--input-shape", m_options.inputShapes, "The shape of an input, batch included")
            ->type_name("NAME=1,5,24")
            ->allow_extra_args(false);
        app.add_flag("--json", m_options.isJson, "Print JSON");
    }

    void addReduceOptions(CLI::App& app)
    {
        addOutputOptions(app)->required();
        addAnalysisOptions(app);
        addRuntimeOptions(app);
        app.remove_option(app.get_option("--json"));
        app.remove_option(app.get_option("--inputs"));
        app.add_option_function<std::string>(
               "--command",
               [this](const std::string& text) {
                   for (std::string& word : CLI::detail::split_up(text))
                       m_options.command.push_back(CLI::detail::remove_quotes(word));
               },
               "Run this on each part, without a shell, in place of a target")
            ->type_name("\"COMMAND {}\"");
        app.add_option("--matching", m_options.matching, "A run fails only if its output holds this")
            ->type_name("TEXT");
        app.add_flag("--anonymize", m_options.anonymizes,
                     "Put noise for weights and neutral names, if the fault survives");
    }

    void addTargetOptions(CLI::App& app)
    {
        app.add_option("--add", m_options.topic, "Add the TensorFlow in your Python under this name")
            ->type_name("NAME");
        app.add_option("--python", m_options.python, "That Python; by default python3")->type_name("PATH");
        CLI::Option* use = app.add_option("--use", m_options.target, "Remember where this target's runtime is");
        use->type_name("T|T/RUNTIME")
            ->needs(app.add_option("--runtime", m_options.runtime, "What it needs")->type_name("PATH")->needs(use));
    }

    void addCheckOptions(CLI::App& app)
    {
        addAnalysisOptions(app);
        addSelectOpsOption(app);
        app.add_flag("--full", m_options.listsAll, "List every finding and step, in place of a summary");
        app.add_flag("--weights", m_options.readsWeights, "Also read every weight, to find NaN and infinity");
    }

    void addRuntimeOptions(CLI::App& app)
    {
        app.add_option("--runtime", m_options.runtimes,
                       "What the target needs, such as a Python or a library; with NAME, that target's")
            ->type_name("[NAME=]PATH")
            ->allow_extra_args(false);
        app.add_option("--openvino", m_options.openVino, "OpenVINO's C library; by default it is looked for")
            ->type_name("LIBRARY");
        app.add_option("--inputs", m_options.inputs, "An array for each input; by default seeded ones")
            ->type_name("FILE.npz");
        app.add_option("--tolerance", m_options.tolerance,
                       "How far floats may differ, as a share of the output's largest")
            ->check(CLI::NonNegativeNumber)
            ->capture_default_str();
    }

    void addConversionOptions(CLI::App& app)
    {
        ConversionOptions& conversion = m_options.conversion;
        app.add_option_function<std::string>(
               "--precision",
               [&conversion](const std::string& text) {
                   conversion.precision = parsePrecision(text);
                   if (!conversion.precision)
                       throw CannotWork("There is no precision \"{}\". The precisions are fp32, fp16 and int8.", text);
               },
               "What the converted model stores its weights in")
            ->type_name("fp32|fp16|int8");
        app.add_option("--calibration", conversion.calibration, "For int8: typical samples of each input")
            ->type_name("FILE.npz");
        app.add_flag("--locate", conversion.measuresLayers,
                     app.get_name() == "verify"
                         ? "Compare inner tensors too, and name the first that differs or the layers that lose most"
                         : "Name the layers that lose most to fp16 or int8");
    }

    void addSelectOpsOption(CLI::App& app)
    {
        app.add_flag("--select-tf-ops", m_options.conversion.allowsSelectOps,
                     "Let TensorFlow Lite run the ops that it lacks through the Flex delegate");
    }

    CLI::Option* addOutputOptions(CLI::App& app)
    {
        app.add_option("--format", m_options.format, "By default the input's, unless the extension asks for another")
            ->type_name("pb|pbtxt|meta|saved-model|ir");
        return app.add_option("-o,--output", m_options.output, "Where to save; never the input")->type_name("OUT");
    }

    void addRepairOptions(CLI::App& app)
    {
        addCheckOptions(app);
        addOutputOptions(app);
        app.add_option("--checkpoint-out", m_options.checkpointOutput,
                       "Write a checkpoint with the keys that the graph asks for")
            ->type_name("PREFIX");
        app.add_option("--map", m_options.keyMaps, "Pair a key or scope of the checkpoint with the graph's")
            ->type_name("OLD=NEW")
            ->allow_extra_args(false);
        for (const bool isScript : {false, true}) {
            // Steps run in the order of the command line, whichever option names them.
            const auto addStep = [this, isScript](const std::string& text) {
                m_options.steps.push_back({text, isScript});
            };
            app.add_option_function<std::string>(isScript ? "--script" : "--pass", addStep,
                                                 isScript ? "Run a Lua script" : "Run a built-in pass, or one of yours")
                ->type_name(isScript ? "FILE.lua[:KEY=VALUE,...]" : "NAME[:KEY=VALUE,...]")
                ->trigger_on_parse();
        }
        app.add_flag("--split", m_options.splits, "Write what the target cannot compute beside OUT, for the host");
        app.add_option("--cut", m_options.cuts, "Split, and move the cut to this tensor")
            ->type_name("TENSOR")
            ->allow_extra_args(false);
        app.add_option("--recipe", m_options.recipe, "Replay these steps first")->type_name("FILE");
        app.add_option("--save-recipe", m_options.recipeOutput, "Save the steps, to replay them on another model")
            ->type_name("FILE");
        app.add_option("--report", m_options.report, "Write a page for the deployment team")->type_name("FILE.html");
        app.add_flag("--verify", m_options.verifies, "Run the result in your own runtime before it is written");
        addRuntimeOptions(app);
        addConversionOptions(app);
        app.add_flag("--no-auto", m_options.skipsAutomatic, "Apply no automatic repairs");
        app.add_flag("--dry-run", m_options.isDryRun, "Tell what would change, and write nothing");
        app.add_flag("--force", m_options.isForced, "Write even if errors remain");
        app.add_option("--time-limit", m_options.timeLimit, "Seconds that one pass may take")
            ->check(CLI::Range(0.001, 1e6))
            ->capture_default_str();
        app.add_option("--memory-limit", m_options.memoryLimit, "MiB that one script may take")
            ->check(CLI::Range(1, 1 << 20))
            ->capture_default_str();
    }

    CLI::App m_app{"Finds and repairs what keeps a model from loading.", "graphmedic"};
    Options m_options;
    Command m_command = nullptr;
};

} // namespace

int runCommandLine(std::vector<std::string> arguments, std::ostream& out, std::ostream& err, bool showsProgress,
                   Leftovers* leftovers)
{
    Console console(out, err, showsProgress, leftovers);
    try {
        const int status = Parser().run(std::move(arguments), console);
        if (out.flush())
            return status;
        endIfPipeWasClosed();
        console.tell("graphmedic: The results could not be written.");
    } catch (const CannotWork& error) {
        console.tell(fmt::format("graphmedic: {}", error.what()));
    } catch (const std::bad_alloc&) {
        console.tell("graphmedic: There is not enough memory to start.");
    } catch (const std::filesystem::filesystem_error& error) {
        console.tell(fmt::format("graphmedic: {}: {}.", error.path1().string(), error.code().message()));
    }
    return kCannotWork;
}

} // namespace gm
