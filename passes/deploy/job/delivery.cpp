#include "deploy/job/delivery.h"

#include "base/system.h"
#include "base/temporary_folder.h"
#include "formats/open.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

Result<> stageAndVerify(Export& files, Handover& handover, VerifyOptions options)
{
    options.steps = handover.steps;
    return files.stage(handover.result).and_then([&](Diagnosis written) {
        handover.result = std::move(written);
        handover.warnings = files.warnings();
        return files.verify(handover.original.analysis.get(), options).map([&](Verification verification) {
            handover.verification = std::move(verification);
        });
    });
}

std::string objectionTo(const Handover& handover)
{
    const std::string objection = objectionToFile(handover);
    return handover.result.hasErrors() ? objection + ": " + handover.result.findings.front().cause : objection;
}

/// What a converter has written, repaired for the target.
Result<Handover> repairedIr(const Handover& converted, const TargetPtr& target, const fs::path& place,
                            const std::atomic<bool>* stop)
{
    for (const auto& [extension, content] : converted.verification->converted) {
        if (const Result<> written = writeNewFile(fs::path(place).replace_extension(extension), Rope(content));
            !written)
            return failure(written);
    }
    return openModel(place).and_then([&](Snapshot ir) {
        const Diagnosis original = diagnose(std::move(ir), {target}, {}, converted.result.library);
        Pipeline pipeline(original, {.stop = stop});
        return pipeline.perform({Step::Kind::RepairAll}).map([&] {
            return Handover{original, pipeline.diagnosis(), pipeline.steps()};
        });
    });
}

} // namespace

Result<Delivery> deliver(DeliveryRequest request)
{
    Delivery delivery{std::move(request.handover)};
    Handover& handover = delivery.handover;
    const fs::path model = handover.output = placeOf(request.files.model);
    Export files(request.files);
    if (const Result<> staged = stageAndVerify(files, handover, request.verifying); !staged)
        return failure(staged);
    delivery.objection = objectionTo(handover);
    delivery.files = {model};

    const TemporaryFolder scratch;
    const fs::path xml = fs::path(model).replace_extension(".xml");
    Export irFiles({.model = xml, .recipe = xml.string() + ".recipe.json"});
    const bool goesOn = request.target->name != handover.result.analysis->target().name;
    if (goesOn && handover.verification->converted.contains(".xml")) {
        Result<Handover> ir =
            repairedIr(handover, request.target, scratch.path() / xml.filename(), request.verifying.runtimes.stop);
        VerifyOptions options = request.verifying;
        // Both are for the converter, and for the layout of TensorFlow.
        options.runtimes.ofTarget.clear();
        options.inputs.clear();
        if (const Result<> staged = ir.and_then([&](Handover& next) { return stageAndVerify(irFiles, next, options); });
            !staged)
            return failure(staged);
        handover.next = std::make_shared<const Handover>(irFiles.completed(*std::move(ir)));
        delivery.objection = delivery.objection.empty() ? objectionTo(*handover.next) : delivery.objection;
        delivery.files.insert(delivery.files.end(),
                              {xml, fs::path(xml).replace_extension(".bin"), xml.string() + ".recipe.json"});
    } else if (goesOn) {
        handover.warnings.push_back(fmt::format("There is no IR for {} yet, since {} has not converted the model.",
                                                request.target->title, handover.result.analysis->target().title));
    } else {
        for (const auto& [extension, content] : handover.verification->converted) {
            delivery.files.push_back(handover.converted.emplace_back(fs::path(model).replace_extension(extension)));
            files.addBeside(delivery.files.back(), content);
        }
    }
    if (request.verifying.runtimes.stop != nullptr && *request.verifying.runtimes.stop)
        return fail("The save was stopped, and nothing was written.");
    if (!delivery.objection.empty() && !request.isForced)
        return Delivery{std::move(handover), delivery.objection};
    delivery.objection.clear();
    delivery.files.insert(delivery.files.end(), {request.files.report, request.files.recipe});
    return files.commit(handover)
        .and_then([&] { return handover.next ? irFiles.commit(*handover.next) : Result<>(); })
        .map([&] { return std::move(delivery); });
}

} // namespace gm
