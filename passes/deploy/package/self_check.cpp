#include "deploy/package/self_check.h"

#include "base/text.h"
#include "deploy/package/host.h"

#include <cmath>

namespace gm {
namespace {

namespace fs = std::filesystem;

/// To two digits, and never less.
double roundedUp(double number)
{
    constexpr double kSlack = 1.05;
    const auto rounded = [](double exact) { return parseNumber(fmt::format("{:.1e}", exact)).value_or(exact); };
    return rounded(rounded(number) >= number ? number : number * kSlack);
}

/// An input that no output needs was not fed.
Tensor valueOf(const Host& host, const HostTensor& input)
{
    const GraphAnalysis& main = host.model().main();
    for (const auto& [name, value] : host.sample()->inputs) {
        if (main.index.findTensor(name) == input.port)
            return value;
    }
    const Shape seeded = seededShape(main, input.port.node);
    Tensor zeros{main.facts(input.port).dtype, seeded.hasRank() ? seeded : Shape::scalar()};
    zeros.repeatsLast = true;
    zeros.strings.resize(zeros.dtype == DType::String ? zeros.shape.elementCount() : 0);
    return zeros;
}

/// Returns the lines of TOLERANCES.
std::string addArrays(const Host& host, std::map<std::string, Tensor>& arrays)
{
    for (const HostTensor& input : host.interface().inputs) {
        const Tensor value = valueOf(host, input);
        arrays["in/" + input.nameInSample()] = host.asHeld(input, value, value.shape.rank());
    }
    const double least = std::ranges::max(mapped(host.files(), &HostFile::leastTolerance));
    std::string lines;
    for (const HostTensor& tensor : host.interface().outputs) {
        const Sample::Output* output =
            findBy(host.sample()->outputs, tensorName(host.model().main().index, tensor.port), &Sample::Output::name);
        if (output == nullptr)
            continue;
        arrays["out/" + tensor.nameInSample()] = host.asHeld(tensor, output->value, output->value.shape.rank());
        const double share = output->unit > 0 ? std::max(output->share, least) : 0;
        lines += fmt::format("    {}: {},\n", pythonLiteral(tensor.nameInSample()),
                             output->isRepeatable
                                 ? fmt::format("({:g}, {:g})", roundedUp(share), roundedUp(share * output->unit))
                                 : "None");
    }
    return lines;
}

/// It goes to other people, and the home folder tells of the user.
std::string withoutHome(const std::string& python)
{
    const char* home = std::getenv("HOME"); // NOLINT(concurrency-mt-unsafe): nothing sets one.
    if (!contains(python, "/"))
        return python;
    const fs::path whole = fs::absolute(python).lexically_normal();
    const fs::path within = home != nullptr ? whole.lexically_relative(home) : fs::path();
    return within.empty() || *within.begin() == ".." ? whole : "~" / within;
}

void addCheckOfChain(PythonScript& script, const Host& host, const JobResult& job)
{
    const Launch& launch = job.artifacts.back().verification->launch;
    const Launch& last = launch.later.empty() ? launch : launch.later.back();
    std::string lines;
    for (std::size_t nth = 0; nth < host.files().size(); ++nth) {
        const std::string ofTarget = last.stage.program.empty() ? last.runtime : "";
        const std::string& python = job.split->parts[nth].runsInTarget ? ofTarget : host.sample()->runtimeOfOriginal;
        lines += fmt::format("    {}: {},\n", pythonLiteral(host.files()[nth].fileName()),
                             pythonLiteral(withoutHome(python)));
    }
    script.add(packageModule("other_python"), packageModule);
    script.add("# Those that the parts were verified in. An argument names another.\nPYTHONS = {\n" + lines + "}");
    script.add(R"(
def main(folder: Path) -> int:
    if sys.argv[1:2] == ["--part"]:
        return serve_part(folder, PARTS, *sys.argv[2:])
    run = load_model(folder, lambda _, part: load_anywhere(folder, part, (sys.argv[1:] or [PYTHONS[part["file"]]])[0]))
    return check(run, folder, TOLERANCES))");
}

/// Returns the expression that gives the exit status.
std::string addCheck(PythonScript& script, const Host& host, const JobResult& job, const std::string& tolerances)
{
    script.add("# From here on, it only checks the model.\n\n"
               "# For each output: the rtol and atol of np.allclose, or None where chance decides its values.\n"
               "TOLERANCES = {\n" +
               tolerances + "}");
    script.add(packageModule("check"));
    if (host.isChain()) {
        addCheckOfChain(script, host, job);
        return "main(HERE)";
    }
    if (host.interface().signatures.size() < 2)
        return "check(load_model(HERE), HERE, TOLERANCES)";
    script.add(packageModule("signatures"));
    return fmt::format("check(every_signature(load_model(HERE), {}), HERE, TOLERANCES)",
                       pythonLiteral(host.interface().signatures));
}

std::string describeSample(const JobResult& job, const Sample& sample)
{
    if (job.artifacts.size() > 1 && !sample.isOfOriginal)
        return fmt::format("The sample has the outputs of the IR as its converter wrote it, on the CPU.{}",
                           job.split ? " The host's parts are not run here." : "");
    return sample.isOfOriginal ? "The sample has the outputs of the original model."
                               : "The sample has the outputs of this model, since the original could not be run.";
}

} // namespace

SelfCheck selfCheckOf(const JobResult& job)
{
    const Host host(job);
    SelfCheck check;
    const std::string tolerances =
        host.sample() != nullptr && !host.files().empty() ? addArrays(host, check.arrays) : "";
    if (!host.hasCode()) {
        check.script = "raise SystemExit(\"The target has no code that loads this model.\")\n";
        return check;
    }
    for (const HostFile& file : host.files())
        check.runner = file.runner().empty() ? check.runner : file.runner();
    PythonScript script;
    host.addCodeTo(script);
    const bool hasSample = !tolerances.empty();
    if (hasSample && !host.sample()->isOfOriginal)
        check.caveat = describeSample(job, *host.sample());
    const std::string end =
        hasSample
            ? fmt::format("sys.exit({})", addCheck(script, host, job, tolerances))
            : "load_model(HERE)\n    sys.exit(\"It loads. There is no sample, since GraphMedic could not run it.\")";
    script.add("import sys\nif __name__ == \"__main__\":\n    HERE = Path(__file__).resolve().parent\n    " + end);
    check.script =
        fmt::format("\"\"\"Loads the model beside it{}\"\"\"\n{}",
                    hasSample ? ", and runs it on sample.npz. It exits with 0 if the outputs agree with that.\n\n" +
                                    describeSample(job, *host.sample()) + "\n"
                              : ".",
                    script.text());
    return check;
}

} // namespace gm
