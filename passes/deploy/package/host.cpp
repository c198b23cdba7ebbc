#include "deploy/package/host.h"

#include "analysis/interface.h"
#include "base/text.h"
#include "deploy/package/exposed_state.h"

#include <ranges>

namespace gm {
namespace {

/// What a converter has made comes first, unless there is no code for that.
std::vector<HostFile> wholeFileOf(const JobResult& job)
{
    const Artifact& last = job.artifacts.back();
    const Verification* verification = last.verification ? &*last.verification : nullptr;
    const bool mustRun = !job.package.empty();
    if (job.artifacts.size() == 1 && !job.converted.empty()) {
        HostFile converted({last.result.analysis, job.converted.back().first, true, verification}, mustRun);
        if (last.isTemporary || converted.hasFunction() || !converted.fixedCode().empty())
            return {std::move(converted)};
    }
    if (last.isTemporary)
        return {};
    const std::filesystem::path file = last.output.empty() ? std::filesystem::path(last.title()) : last.output;
    return {HostFile({last.result.analysis, file, false, verification}, mustRun)};
}

std::vector<HostFile> partsOf(const JobResult& job)
{
    std::vector<HostFile> files;
    for (const PartFile& part : job.parts)
        files.emplace_back(HostFile::Source{part.model.analysis, part.path,
                                            part.converted.contains(lowered(part.path.extension().string())), nullptr,
                                            job.split->parts[files.size()].outputs},
                           !job.package.empty());
    return files;
}

/// The sample of a TensorFlow model, for the IR that has been made of it. Null unless each of its ends is found.
std::shared_ptr<const Sample> carriedOver(const Artifact& source, Sample sample)
{
    const Sample& theirs = *source.verification->sample;
    const Analysis& model = *source.result.analysis;
    const HostInterface named =
        interfaceByKeys(model, interfaceByNodes(model, &theirs), source.verification->conversion.keys);
    const auto nodeOf = [&](const std::vector<HostTensor>& side, const std::string& name) {
        const HostTensor* found = findBy(side, name, &HostTensor::name);
        return found != nullptr ? tensorName(model.main().index, found->port) : "";
    };
    for (auto& [name, value] : sample.inputs) {
        const auto* found = findBy(theirs.inputs, nodeOf(named.inputs, name), &NamedTensors::value_type::first);
        if (found == nullptr || withChannels(found->second.shape, Channels::First) != value.shape)
            return nullptr;
        value = withChannels(convertedTo(found->second, value.dtype).value_or(found->second), Channels::First);
    }
    for (Sample::Output& output : sample.outputs) {
        const Sample::Output* found = findBy(theirs.outputs, nodeOf(named.outputs, output.name), &Sample::Output::name);
        if (found == nullptr || withChannels(found->value.shape, Channels::First) != output.value.shape)
            return nullptr;
        output = {output.name, withChannels(found->value, Channels::First), found->share + output.share, found->unit,
                  found->isRepeatable};
    }
    sample.isOfOriginal = theirs.isOfOriginal;
    return std::make_shared<const Sample>(std::move(sample));
}

std::shared_ptr<const Sample> sampleOf(const JobResult& job)
{
    const auto ownOf = [](const Artifact& one) { return one.verification ? one.verification->sample : nullptr; };
    const Artifact& first = job.artifacts.front();
    if (job.artifacts.size() == 1 || !ownOf(job.artifacts.back()))
        return ownOf(job.artifacts.back());
    // Its own original is only the IR before the repairs.
    Sample own = *ownOf(job.artifacts.back());
    own.isOfOriginal = false;
    const auto carried = ownOf(first) && !job.split ? carriedOver(first, own) : nullptr;
    return carried ? carried : std::make_shared<const Sample>(std::move(own));
}

std::vector<HostTensor> endsOf(const HostInterface& interface)
{
    std::vector<HostTensor> ends = interface.inputs;
    append(ends, interface.outputs);
    return ends;
}

/// Gives the tensors that a package's files know by their nodes the keys of the model's signature.
HostInterface withKeys(const JobResult& job, const Analysis& model, HostInterface interface)
{
    const std::optional<Verification>& verification = job.artifacts.front().verification;
    if (job.package.empty() || job.artifacts.size() > 1 || !verification || !interface.signatures.empty())
        return interface;
    const GraphIndex& index = model.main().index;
    for (std::vector<HostTensor>* side : {&interface.inputs, &interface.outputs}) {
        const bool isInput = side == &interface.inputs;
        std::vector<HostTensor> keyed;
        for (const HostTensor& tensor : *side) {
            const std::string& node = index[tensor.port.node].name;
            const auto* keys =
                findIn(verification->conversion.keys, isInput ? node : fmt::format("{}:{}", node, tensor.port.index));
            if (keys == nullptr || tensor.name != tensorName(index, tensor.port)) {
                keyed.push_back(tensor);
                continue;
            }
            for (const std::string& key : *keys | std::views::take(isInput ? 1 : std::ssize(*keys)))
                keyed.push_back({key, tensor.port});
        }
        // A key may be the name of another tensor, which has none.
        const std::vector<std::string> names = mapped(keyed, &HostTensor::name);
        if (std::set(names.begin(), names.end()).size() == names.size())
            *side = std::move(keyed);
    }
    return interface;
}

/// By what the host calls them, the tensors of one side as its files do.
Json namesInFiles(const Host& host, std::vector<HostTensor> HostInterface::* side)
{
    Json names = Json::object();
    const std::vector<HostTensor>& ofFile = host.files().front().interface().*side;
    for (const HostTensor& tensor : host.interface().*side) {
        const bool isOwn = !host.isChain() && std::ranges::any_of(ofFile, [&](const HostTensor& other) {
            return other.port == tensor.port && other.name == tensor.name;
        });
        names[tensor.name] = isOwn ? tensor.name : tensorName(host.model().main().index, tensor.port);
    }
    return names;
}

/// `start` ends with the parenthesis. The arguments get a line each if one is too short for all.
std::string callOf(const std::string& start, const std::vector<std::string>& arguments)
{
    constexpr std::size_t kLongestLine = 120;
    const std::string line = start + join(arguments) + ")\n";
    return line.size() <= kLongestLine ? line : start + join(arguments, ",\n" + std::string(start.size(), ' ')) + ")\n";
}

/// The lines of load_model that take `run` from the names in the files to the keys; none if those are the same.
std::string translateKeys(const Host& host, PythonScript& script)
{
    const std::vector<Json> sides{namesInFiles(host, &HostInterface::inputs),
                                  namesInFiles(host, &HostInterface::outputs)};
    for (const Json& side : sides) {
        for (const auto& entry : side.items()) {
            if (entry.value() == entry.key())
                continue;
            script.add(packageModule("keys"));
            return callOf("    run = by_keys(",
                          {"run", "takes=" + pythonLiteral(sides.front()), "gives=" + pythonLiteral(sides.back())});
        }
    }
    return {};
}

} // namespace

Host::Host(const JobResult& job) : m_job(job), m_model(job.artifacts.back().result.analysis), m_sample(sampleOf(job))
{
    if (job.split && job.artifacts.size() == 1) {
        m_files = partsOf(job);
        m_model = job.split->whole.analysis;
        m_interface = interfaceByNodes(*m_model, sample());
    } else if (m_files = wholeFileOf(job); !m_files.empty()) {
        m_interface = m_files.front().interface();
    }
    m_interface = withKeys(job, *m_model, std::move(m_interface));
}

bool Host::hasCode() const
{
    return !m_files.empty() && std::ranges::all_of(m_files, &HostFile::hasFunction);
}

bool Host::isSharedWithTensorFlow(const std::string& name) const
{
    return isChain() && std::ranges::any_of(m_job.split->parts, [&](const ModelPart& part) {
               return !part.runsInTarget && (contains(part.inputs, name) || contains(part.outputs, name));
           });
}

bool Host::holdsChannelsFirst(const HostTensor& tensor, int rank) const
{
    if (rank < 0 || m_files.empty())
        return false;
    if (!isChain())
        return m_files.front().movesChannels(tensor.port, rank);
    const std::string name = tensorName(m_model->main().index, tensor.port);
    if (isSharedWithTensorFlow(name))
        return false;
    return std::ranges::any_of(m_files, [&](const HostFile& file) {
        const std::vector<HostTensor> ends = endsOf(file.interface());
        const HostTensor* own = findBy(ends, name, &HostTensor::name);
        return own != nullptr && file.movesChannels(own->port, rank);
    });
}

std::string Host::describePart(std::size_t nth) const
{
    const HostFile& file = m_files[nth];
    Json entries{{"arguments", file.arguments()}, {"takes", mapped(file.interface().inputs, &HostTensor::name)}};
    for (const HostTensor& tensor : endsOf(file.interface())) {
        if (file.movesChannels(tensor.port, file.model().main().facts(tensor.port).shape.rank()) &&
            isSharedWithTensorFlow(tensor.name))
            entries["images"].push_back(tensor.name);
    }
    std::string text = fmt::format("    {{\"file\": {}, \"load\": {}", pythonLiteral(file.fileName()), file.function());
    for (const auto& entry : entries.items())
        text += fmt::format(",\n     \"{}\": {}", entry.key(), pythonLiteral(entry.value()));
    return text + "},\n";
}

std::string Host::describeTensors() const
{
    std::string text;
    for (const auto& [verb, side] : {std::pair("takes", &m_interface.inputs), {"gives", &m_interface.outputs}}) {
        for (const HostTensor& tensor : *side) {
            const TensorFacts& facts = m_model->main().facts(tensor.port);
            const int rank = facts.shape.rank();
            text += fmt::format(
                "    # {} {} {}: {} {}{}\n", tensor.signature.empty() ? "It" : pythonLiteral(tensor.signature), verb,
                pythonLiteral(tensor.name), toString(facts.dtype), toString(asHeld(tensor, facts.shape, rank)),
                holdsChannelsFirst(tensor, rank) ? ", channels first" : "");
        }
    }
    if (m_interface.signatures.size() > 1)
        text += "    # The function takes the name of a signature as its second argument.\n";
    if (!stateWritesOf(*m_model).empty() || !m_model->main().index.withOp({"ReadValue"}).empty())
        text += "    # It keeps a state from call to call. To start afresh, load it again.\n";
    return text;
}

std::string Host::handOut(PythonScript& script) const
{
    Json sources = Json::object();
    std::vector<std::string> starts;
    for (const ExposedState& state : exposedStatesOf(*m_model, m_job.artifacts.front().steps)) {
        const HostTensor* input = findBy(m_interface.inputs, state.input, &HostTensor::port);
        const HostTensor* output = findBy(m_interface.outputs, state.next, &HostTensor::port);
        if (input == nullptr || output == nullptr || !input->signature.empty())
            continue;
        sources[input->name] = output->name;
        if (!state.start)
            continue;
        const Tensor start = asHeld(*input, *state.start, state.start->shape.rank());
        const std::vector<double> numbers = start.numbers();
        const bool isUniform = std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
        starts.push_back(
            fmt::format(isUniform && !numbers.empty() ? fmt::runtime(R"({0}: np.full({1}, {2}, "{3}"))")
                                                      : fmt::runtime(R"({0}: np.array({2}, "{3}").reshape({1}))"),
                        pythonLiteral(input->name), pythonLiteral(start.shape.dims()),
                        pythonLiteral(isUniform && !numbers.empty() ? Json(numbers.front()) : Json(numbers)),
                        toString(start.dtype)));
    }
    if (sources.empty())
        return "    return run\n";
    script.add(packageModule("state"));
    script.add("import numpy as np");
    return fmt::format("    sources = {}\n    start = {{{}}}\n{}    return keeping_state(run, sources, start)\n",
                       pythonLiteral(sources), join(starts, ",\n             "),
                       starts.size() < sources.size() ? "    # The first call has to be given the other states.\n"
                                                      : "");
}

void Host::addCodeTo(PythonScript& script) const
{
    for (const HostFile& file : m_files)
        file.addTo(script);
    std::string loading;
    if (isChain()) {
        script.add(packageModule("chain"));
        std::string parts;
        for (std::size_t nth = 0; nth < m_files.size(); ++nth)
            parts += describePart(nth);
        script.add("# In the order in which they run.\nPARTS = [\n" + parts + "]");
        loading = callOf("    run = chain(", {"PARTS", "[load(folder, part) for part in PARTS]",
                                              "outputs=" + pythonLiteral(m_job.split->outputs)});
    } else {
        const HostFile& file = m_files.front();
        std::vector<std::string> arguments{fmt::format("str(folder / {})", pythonLiteral(file.fileName()))};
        for (const auto& entry : file.arguments().items())
            arguments.push_back(entry.key() + "=" + pythonLiteral(entry.value()));
        loading = callOf(fmt::format("    run = {}(", file.function()), arguments);
    }
    loading += translateKeys(*this, script);
    const std::string end = handOut(script);
    script.add(fmt::format("from pathlib import Path\nfrom typing import Any\n"
                           "def load_model(folder: Path{}) -> Any:\n"
                           "    \"\"\"Returns a function from the inputs to the outputs, each a dict of arrays.\"\"\"\n"
                           "{}{}{}",
                           isChain() ? ", load: Any = load_part" : "", describeTensors(), loading, end));
}

LoadingCode loadingCodeOf(const JobResult& job)
{
    const Host host(job);
    std::vector<std::string> fixed = mapped(host.files(), &HostFile::fixedCode);
    std::vector<std::string> cpp = mapped(host.files(), &HostFile::cppCode);
    std::erase(fixed, "");
    std::erase(cpp, "");
    if (!fixed.empty() || !host.hasCode())
        return {join(fixed, "\n")};
    PythonScript script;
    host.addCodeTo(script);
    script.add("run = load_model(Path(\".\"))  # Then: outputs = run(inputs)");
    return {script.text(), join(cpp, "\n")};
}

} // namespace gm
