#include "deploy/package/host_file.h"

#include "analysis/image_layouts.h"
#include "analysis/init_op.h"
#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/embedded.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/verify/layouts.h"
#include "deploy/verify/request.h"
#include "formats/model_files.h"
#include "formats/origin.h"

namespace gm {

EmbeddedFiles embeddedPackage();

namespace {

bool isSavedModel(const Analysis& model)
{
    return model.snapshot().origin->format.container == Container::SavedModel;
}

HostInterface interfaceWith(const Analysis& model, const std::vector<Port>& outputs, const Sample* sample)
{
    const GraphIndex& index = model.main().index;
    const Arrays given = sample != nullptr ? Arrays(sample->inputs.begin(), sample->inputs.end()) : Arrays();
    const auto named = [&](Port port) { return HostTensor{tensorName(index, port), port}; };
    return {mapped(firstOutputsOf(inputsToFeed(model, outputs, given)), named), mapped(outputs, named)};
}

/// Those whose outputs are all fetched, but for twins.
std::vector<std::string> signaturesToCall(const Analysis& model, const HostInterface& byNodes)
{
    std::vector<std::string> names;
    if (!isSavedModel(model))
        return names;
    const std::vector<Port> distinct = outputsForConsumer(model, false);
    const auto isFetched = [&](const ModelInterface::Entry& entry) {
        return contains(distinct, entry.port) && contains(byNodes.outputs, entry.port, &HostTensor::port);
    };
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        if (!signature.outputs.empty() && std::ranges::all_of(signature.outputs, isFetched))
            names.push_back(signature.name);
    }
    std::ranges::sort(names);
    return names;
}

HostInterface interfaceBySignatures(const Analysis& model, const HostInterface& byNodes,
                                    const std::vector<std::string>& names)
{
    HostInterface interface{.signatures = names};
    for (const std::string& name : names) {
        const ModelInterface::Signature& signature = *interfaceOf(model).findSignature(name);
        const std::string prefix = names.size() > 1 ? name : "";
        for (const auto& [key, port] : signature.inputs) {
            // A signature asks also for the inputs that no output needs.
            if (contains(byNodes.inputs, port, &HostTensor::port) || model.main().index.op(port.node) == "Placeholder")
                interface.inputs.push_back({key, port, prefix});
        }
        for (const auto& [key, port] : signature.outputs)
            interface.outputs.push_back({key, port, prefix});
    }
    return interface;
}

Json argumentsOnOffer(const Analysis& model, const HostInterface& interface)
{
    const GraphIndex& index = model.main().index;
    Json json{{"inputs", mapped(interface.inputs, &HostTensor::name)},
              {"outputs", mapped(interface.outputs, &HostTensor::name)},
              {"ranks", Json::object()}};
    for (const HostTensor& output : interface.outputs) {
        json["ranks"][output.name] = model.main().facts(output.port).shape.rank();
        json["tensors"][output.name] = fmt::format("{}:{}", index[output.port.node].name, output.port.index);
    }
    if (model.snapshot().metadata)
        json["tags"] = model.snapshot().metadata->tags;
    if (const std::vector<std::string>& names = interface.signatures; !names.empty()) {
        json["signatures"] = names;
        json["signature"] = contains(names, kDefaultSignature) ? kDefaultSignature : names.front();
    }
    if (const std::vector<NodeId> nodes = tableInitializersOf(model); !nodes.empty())
        json["initializers"] = mapped(nodes, [&](NodeId id) { return index[id].name; });
    if (hasOwnOps(model))
        json["own_ops"] = true;
    return json;
}

const TargetStage* lastStageOf(const Target& target, Dialect dialect)
{
    const std::vector<const TargetStage*> stages = target.stagesFor(dialect);
    return stages.empty() ? nullptr : stages.back();
}

/// The target, those that it extends, and then the one whose stage runs its models.
std::vector<const Target*> lendersOf(const Analysis& model)
{
    const TargetStage* stage = lastStageOf(model.target(), model.snapshot().dialect);
    std::vector<const Target*> targets;
    for (const Target* target : {&model.target(), stage != nullptr ? stage->target.get() : nullptr}) {
        for (; target != nullptr; target = target->base.get())
            targets.push_back(target);
    }
    return targets;
}

std::string withFieldsFilled(std::string_view pattern, const Json& values)
{
    std::vector<std::string> lines = split(pattern, '\n');
    if (!values.contains("initializers"))
        std::erase_if(lines, [](const std::string& line) { return contains(line, "@initializers@"); });
    // In one go, so that a name from the model is never taken for a field.
    std::string code;
    bool isField = false;
    for (const std::string& piece : split(join(lines, "\n"), '@')) {
        code += isField && values.contains(piece) ? pythonLiteral(values[piece]) : piece;
        isField = !isField;
    }
    return code;
}

} // namespace

std::string_view packageModule(const std::string& name)
{
    return embeddedContent(embeddedPackage(), name + ".py");
}

HostInterface interfaceByNodes(const Analysis& model, const Sample* sample)
{
    const auto portOf = [&](const Sample::Output& output) { return model.main().index.findTensor(output.name); };
    return interfaceWith(model, sample != nullptr ? mapped(sample->outputs, portOf) : interfaceOf(model).outputs,
                         sample);
}

HostInterface interfaceByKeys(const Analysis& model, HostInterface interface, const TensorKeys& keys)
{
    for (std::vector<HostTensor>* side : {&interface.inputs, &interface.outputs}) {
        for (HostTensor& tensor : *side) {
            const std::string& node = model.main().index[tensor.port.node].name;
            if (const auto* found =
                    findIn(keys, side == &interface.inputs ? node : fmt::format("{}:{}", node, tensor.port.index)))
                tensor.name = found->front();
        }
    }
    return interface;
}

HostFile::HostFile(Source source, bool mustRun) : m_source(std::move(source))
{
    const auto portOf = [&](const std::string& name) { return model().main().index.findTensor(name); };
    m_interface = m_source.outputs.empty() ? interfaceByNodes(model(), sample())
                                           : interfaceWith(model(), mapped(m_source.outputs, portOf), nullptr);
    m_signatures = signaturesToCall(model(), m_interface);
    m_channelsFirst =
        sample() != nullptr && sample()->channelsFirst
            ? *sample()->channelsFirst
            : tensorsWithChannelsFirst(ValueFlow(model(), mapped(m_interface.outputs, &HostTensor::port)));
    findFunction(mustRun);
}

const Sample* HostFile::sample() const
{
    return m_source.verification != nullptr ? m_source.verification->sample.get() : nullptr;
}

std::string HostFile::fileName() const
{
    const std::filesystem::path& file = m_source.file;
    return (isSavedModel(model()) && namesSavedModelFile(file) ? file.parent_path() : file).filename();
}

std::vector<std::string> HostFile::kinds() const
{
    const Format format = model().snapshot().origin->format;
    // TensorFlow's code for a GraphDef reads the binary form.
    if (format == Format{Container::GraphDef, true} && model().target().isReferenceFor(Dialect::TensorFlow))
        return {};
    std::string kind = model().ops().isIr() ? "IR" : toString(Format{format.container});
    kind = m_source.isConverted ? "converted" : kind;
    std::vector<std::string> kinds;
    if (!m_source.isConverted && hasOwnOps(model()))
        kinds.push_back(kind + "-own");
    if (m_signatures.size() > 1)
        kinds.push_back(kind + "-signatures");
    append(kinds, {kind, "model"});
    return kinds;
}

void HostFile::findFunction(bool mustRun)
{
    const Dialect dialect = model().snapshot().dialect;
    const TargetStage* stage = lastStageOf(model().target(), dialect);
    for (const Target* target : lendersOf(model())) {
        const TargetStage* own = lastStageOf(*target, dialect);
        if (mustRun && stage != nullptr && (own == nullptr || own->owner != stage->owner))
            continue;
        m_owner = target;
        for (const std::string& kind : kinds()) {
            if (takeModule(target->file(fmt::format("load/{}.py", kind))))
                return;
        }
    }
    if (mustRun && stage != nullptr && stage->program.empty())
        standInWithRunner(*stage);
}

HostInterface HostFile::interfaceFor(std::string_view module, const PythonFunction& function) const
{
    const auto& parameters = function.parameters;
    if (!m_signatures.empty() && contains(parameters, "signature", &std::pair<std::string, bool>::first))
        return interfaceBySignatures(model(), m_interface, m_signatures);
    if (!directiveIn(module, "signature-keys"))
        return m_interface;
    if (m_source.isConverted && m_signatures.size() == 1)
        return interfaceBySignatures(model(), m_interface, m_signatures);
    if (m_source.isConverted && m_source.verification != nullptr)
        return interfaceByKeys(model(), m_interface, m_source.verification->conversion.keys);
    if (!isSavedModel(model()))
        return m_interface;
    // Of the signatures, it reads only the default one, where there is such.
    const std::vector<Port> ofDefault = outputsForConsumer(model(), true);
    return interfaceByKeys(model(), ofDefault.empty() ? m_interface : interfaceWith(model(), ofDefault, sample()),
                           keysOfEnds(model()));
}

bool HostFile::takeModule(std::string_view module)
{
    PythonFunction function = PythonFunction::in(module);
    if (function.name.empty())
        return false;
    HostInterface interface = interfaceFor(module, function);
    Json offered = argumentsOnOffer(model(), interface);
    const std::string_view former = std::exchange(m_module, module);
    offered["shapes"] = Json::object();
    for (const HostTensor& input : interface.inputs) {
        const Shape& shape = model().main().facts(input.port).shape;
        if (shape.hasRank())
            offered["shapes"][input.name] =
                (movesChannels(input.port, shape.rank()) ? withChannels(shape, Channels::First) : shape).dims();
    }
    m_module = former;
    Json arguments = Json::object();
    for (const auto& [name, isRequired] : function.parameters) {
        if (offered.contains(name))
            arguments[name] = offered[name];
        else if (isRequired)
            return false;
    }
    m_module = module;
    m_function = std::move(function);
    m_interface = std::move(interface);
    m_arguments = std::move(arguments);
    return true;
}

void HostFile::standInWithRunner(const TargetStage& stage)
{
    RunRequest asked{.feeds = {{}}, .outputs = mapped(m_interface.outputs, &HostTensor::port), .fetchesAsHost = true};
    for (const HostTensor& input : m_interface.inputs)
        asked.feeds.front().emplace_back(input.name, Tensor{DType::Float32, Shape::of({0})});
    asked.channelsFirst = m_channelsFirst;
    const TemporaryFolder folder;
    Result<Json> request = stageRequest(model(), asked, folder.path());
    if (!request)
        return;
    // The script fills in the paths, of wherever the package is.
    request->erase("model");
    request->update({{"checkpoint", !request->value("checkpoint", "").empty()},
                     {"input_shapes", Json::object()},
                     {"writes", m_source.isConverted ? m_source.file.extension().string() : ""}});
    const Json offered = argumentsOnOffer(model(), m_interface);
    m_owner = nullptr;
    m_module = packageModule("stage");
    m_function = PythonFunction::in(m_module);
    m_arguments = {{"inputs", offered["inputs"]}, {"outputs", offered["outputs"]}, {"request", *request}};
    m_runner = stage.script;
}

void HostFile::addTo(PythonScript& script) const
{
    script.add(m_module, [&](const std::string& name) {
        return m_owner != nullptr ? m_owner->file(fmt::format("load/{}.py", name)) : "";
    });
}

std::string HostFile::textFor(std::string_view ending, bool givesWayToPython) const
{
    for (const Target* target : lendersOf(model())) {
        for (const std::string& kind : kinds()) {
            if (givesWayToPython && !target->file(fmt::format("load/{}.py", kind)).empty())
                return {};
            if (const std::string_view pattern = target->file(fmt::format("load/{}{}", kind, ending));
                !pattern.empty()) {
                Json values = argumentsOnOffer(model(), interfaceByNodes(model(), sample()));
                values["model"] = fileName();
                return withFieldsFilled(pattern, values);
            }
        }
    }
    return {};
}

std::string HostFile::fixedCode() const
{
    return textFor(".txt", true);
}

std::string HostFile::cppCode() const
{
    return m_runner.empty() && fixedCode().empty() ? textFor("-cpp.txt", false) : "";
}

bool HostFile::movesChannels(Port port, int rank) const
{
    if (directiveIn(m_module, "all-channels-first"))
        return rank < 0 || rank == 4 || rank == 5;
    return directiveIn(m_module, "images-nchw") && (rank < 0 || rank == 4) && !m_channelsFirst.contains(port);
}

double HostFile::leastTolerance() const
{
    return parseNumber(directiveIn(m_module, "tolerance").value_or("")).value_or(0);
}

} // namespace gm
