#include "deploy/job/job_result.h"

#include "analysis/init_op.h"
#include "analysis/interface.h"
#include "base/containers.h"
#include "base/json.h"
#include "base/text.h"
#include "deploy/verify/runner.h"
#include "formats/origin.h"

namespace gm {
namespace {

/// A literal of JSON is one of Python and of C++ too.
std::string literalOf(const Json& value)
{
    const std::string literal = value.dump(-1, ' ', false, Json::error_handler_t::replace);
    return printable(literal) == literal ? literal : value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

/// The lines with which the model's target loads it from that file. Empty for a target that has none.
std::string loadingCodeOf(const Analysis& model, const std::filesystem::path& file, bool isConverted)
{
    // The code for a GraphDef reads the binary form.
    if (model.snapshot().origin->format.isText && model.target().isReferenceFor(Dialect::TensorFlow))
        return {};
    const std::string kind = model.ops().isIr() ? "IR" : toString(Format{model.snapshot().origin->format.container});
    const std::string own = fmt::format("load/{}.txt", isConverted ? "converted" : kind);
    const bool needsMore = !isConverted && hasOwnOps(model);
    std::string_view pattern;
    for (const Target* target = &model.target(); target != nullptr && pattern.empty(); target = target->base.get()) {
        pattern = needsMore ? target->file(fmt::format("load/{}-own.txt", kind)) : "";
        pattern = pattern.empty() ? target->file(own) : pattern;
    }
    const Endpoints& endpoints = interfaceOf(model);
    const auto nameOf = [&](NodeId id) { return model.main().index[id].name; };
    const Json values{
        {"model", file.filename().string()},
        {"inputs", mapped(endpoints.inputs, nameOf)},
        {"outputs", mapped(endpoints.outputs, [&](Port port) { return tensorName(model.main().index, port); })},
        {"initializers", mapped(tableInitializersOf(model), nameOf)}};
    std::vector<std::string> lines = split(pattern, '\n');
    if (values["initializers"].empty())
        std::erase_if(lines, [](const std::string& line) { return contains(line, "@initializers@"); });
    // In one go, so that a name from the model is never taken for a field.
    std::string code;
    bool isField = false;
    for (const std::string& piece : split(join(lines, "\n"), '@')) {
        code += isField && values.contains(piece) ? literalOf(values[piece]) : piece;
        isField = !isField;
    }
    return code;
}

std::string loadingCodeOfParts(const JobResult& job)
{
    std::vector<std::string> pieces;
    for (std::size_t nth = 0; nth < job.parts.size(); ++nth) {
        const PartFile& file = job.parts[nth];
        const ModelPart& part = job.split->parts[nth];
        pieces.push_back(fmt::format(
            "# Part {} takes {} and gives {}.\n{}", nth + 1, literalOf(part.inputs), literalOf(part.outputs),
            loadingCodeOf(*file.model.analysis, file.path, file.converted.contains(file.path.extension()))));
    }
    return join(pieces, "\n");
}

} // namespace

std::string Artifact::title() const
{
    if (isTemporary)
        return "The repaired " + toString(result.snapshot().origin->format);
    return (output.empty() ? original.snapshot().origin->userPath() : output).filename();
}

std::string Artifact::verdict() const
{
    const char* otherwise = result.isUncertain() ? "may fail" : "has no errors";
    return fmt::format("{}. {} {} in {}, by GraphMedic's own checks.{}",
                       verification ? verification->headline() : "It was not run", title(),
                       result.hasErrors() ? "still fails" : otherwise, result.analysis->target().title,
                       output.empty() && !isTemporary ? " No model was written." : "");
}

std::string JobResult::codeToLoad() const
{
    if (split && artifacts.size() == 1)
        return loadingCodeOfParts(*this);
    const Artifact& last = artifacts.back();
    const bool loadsConverted = artifacts.size() == 1 && !converted.empty();
    const std::string code = loadsConverted ? loadingCodeOf(*last.result.analysis, converted.back().first, true) : "";
    return code.empty() && !last.isTemporary ? loadingCodeOf(*last.result.analysis, last.title(), false) : code;
}

std::vector<std::string> describeParts(const JobResult& job)
{
    if (job.parts.empty())
        return {};
    std::vector<std::string> lines{job.split->sentence() + ". The parts run in this order:"};
    for (std::size_t nth = 0; nth < job.parts.size(); ++nth) {
        const ModelPart& part = job.split->parts[nth];
        lines.push_back(fmt::format("{}. {}, in {}: {} → {}{}", nth + 1, job.parts[nth].path.filename().string(),
                                    part.runsInTarget ? part.model.analysis->target().title : "TensorFlow",
                                    join(part.inputs), join(part.outputs),
                                    part.init.empty() ? "" : "; run " + part.init + " once after loading"));
    }
    return lines;
}

} // namespace gm
