#include "cli/commands.h"

#include "analysis/interface.h"
#include "base/containers.h"
#include "base/text.h"
#include "deploy/verify/runtime_search.h"
#include "diagnosis/select_ops.h"
#include "formats/origin.h"
#include "script/library.h"

namespace gm {
namespace {

/// A name that is no input may be the key of one. It then means that of the default signature, and those like it.
std::map<std::string, Shape> shapesByNode(const Analysis& model, const std::map<std::string, Shape>& given)
{
    const GraphAnalysis& main = model.main();
    std::vector<ModelInterface::Signature> signatures = interfaceOf(model).signatures;
    std::ranges::stable_partition(signatures, [](const auto& one) { return one.name == kDefaultSignature; });
    std::map<std::string, Shape> shapes = given;
    for (const auto& [name, shape] : given) {
        if (main.index.is(main.index.findTensor(name).node, OpKind::Placeholder))
            continue;
        Port first;
        for (const ModelInterface::Signature& signature : signatures) {
            const ModelInterface::Entry* input = findBy(signature.inputs, name, &ModelInterface::Entry::key);
            if (input == nullptr || (first.exists() && main.facts(input->port).shape != main.facts(first).shape))
                continue;
            first = input->port;
            shapes.erase(name);
            shapes.try_emplace(main.index[first.node].name, shape);
        }
    }
    return shapes;
}

std::string withNextStep(const ImportRefusal& refusal)
{
    switch (refusal.need) {
    case ImportRefusal::Need::Consent:
        return refusal.message + ": if you trust its author, add --trust-code.";
    case ImportRefusal::Need::CustomObjects:
        return refusal.message + ": give the code with --custom-objects FILE.py.";
    case ImportRefusal::Need::Python:
        return refusal.message + ", or name another Python with --python PATH.";
    case ImportRefusal::Need::Nothing:
        break;
    }
    return refusal.message;
}

/// One that is named for this command takes the place of the one that is remembered.
Runtimes runtimesOf(const Options& options, RuntimePaths remembered)
{
    Runtimes runtimes{.python = options.python,
                      .openVino = options.openVino,
                      .remembered = std::move(remembered),
                      .timeLimit = toDuration(options.runtimeLimit),
                      .search = std::make_shared<RuntimeSearch>(options.model)};
    for (const std::string& text : options.runtimes) {
        const std::string name = text.substr(0, text.find('='));
        std::error_code ignored;
        if (name == text || std::filesystem::exists(text, ignored)) {
            if (!std::exchange(runtimes.ofTarget, text).empty())
                throw CannotWork("Only one --runtime is the target's own. Give the others as NAME=PATH.");
            continue;
        }
        orEnd(options.library->targets().find(name.substr(0, name.find('/'))));
        runtimes.remembered[name] = text.substr(name.size() + 1);
        if (rememberedAs(name, runtimes).empty())
            throw CannotWork("--runtime {} names no file that exists.", text);
    }
    return runtimes;
}

} // namespace

Snapshot openNamedModel(const std::string& path, const OpenOptions& opening, const Options& options, Console& console)
{
    // Most models need no runtime, and so open whatever has become of the remembered ones.
    const Runtimes runtimes = runtimesOf(options, rememberedRuntimes().value_or(RuntimePaths()));
    const TargetPtr target =
        options.target.empty() ? nullptr : options.library->targets().find(options.target).value_or(nullptr);
    ImportResult<Imported> imported = importModel(
        path, opening,
        {options.keras, runtimes, target, [&](const std::string& activity) { console.showActivity(activity); }});
    if (!imported) {
        if (!imported.error().code.empty())
            console.tell(fmt::format("The code in {}:", path));
        for (const std::string& line : imported.error().code)
            console.tell("  " + line);
        throw CannotWork("{}", withNextStep(imported.error()));
    }
    for (const std::string& note : imported->notes)
        console.tell(note);
    return std::move(imported->snapshot);
}

std::shared_ptr<const Analysis> openAndAnalyse(const Options& options, Console& console)
{
    console.showActivity("Reading the model");
    AnalysisOptions parsed{options.target.empty() ? nullptr : orEnd(options.library->targets().find(options.target))};
    for (const std::string& text : options.inputShapes) {
        const std::size_t equals = text.rfind('=');
        const std::optional<Shape> shape =
            equals == std::string::npos ? std::nullopt : parseShape(text.substr(equals + 1));
        if (!shape || equals == 0)
            throw CannotWork("--input-shape takes NAME=1,5,24, not \"{}\".", text);
        parsed.inputShapes[text.substr(0, equals)] = *shape;
    }
    Snapshot snapshot = openNamedModel(
        options.model, {.tags = split(options.tags, ','), .checkpoint = options.checkpoint, .isBrief = true}, options,
        console);
    if (TargetPtr& target = parsed.target; target && !target->reads(snapshot.dialect)) {
        target = firstTargetFor(snapshot.dialect, target);
        if (!target || !options.mayConvert)
            throw CannotWork("{} is {}, which the target {} does not read.{}", options.model,
                             toString(snapshot.origin->format), options.target,
                             target ? fmt::format(" repair takes it there through {}.", target->name) : "");
    }
    if (options.conversion.allowsSelectOps) {
        const TargetPtr target = targetFor(snapshot, parsed.target);
        orEnd(checkConversion({.allowsSelectOps = true}, *target, snapshot.dialect));
        parsed.target = withSelectOps(target);
    }
    if (!parsed.inputShapes.empty() && snapshot.metadata)
        parsed.inputShapes = shapesByNode(Analysis(snapshot, {parsed.target}), parsed.inputShapes);
    return std::make_shared<const Analysis>(std::move(snapshot), std::move(parsed));
}

Diagnosis openAndDiagnose(const Options& options, Console& console)
{
    const std::shared_ptr<const Analysis> model = openAndAnalyse(options, console);
    console.showActivity("Checking");
    const bool isCheckpoint = model->snapshot().origin->format.container == Container::Checkpoint;
    return diagnose(model, {.readsWeights = options.readsWeights || isCheckpoint}, options.library);
}

VerifyOptions verifyOptionsOf(const Options& options)
{
    return {.runtimes = runtimesOf(options, orEnd(rememberedRuntimes())),
            .inputs = options.inputs,
            .tolerance = options.tolerance,
            .conversion = options.conversion,
            .isForTarget = !options.target.empty(),
            .library = options.library};
}

std::optional<Format> formatOf(const Options& options)
{
    if (!options.format.empty() && !parseFormat(options.format))
        throw CannotWork("There is no format \"{}\". The formats are pb, pbtxt, meta, saved-model and ir.",
                         options.format);
    return parseFormat(options.format);
}

} // namespace gm
