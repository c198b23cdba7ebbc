#include "cli/console.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "checkpoint/checkpoint.h"
#include "deploy/job/target_status.h"
#include "formats/origin.h"
#include "model/layer.h"

#include <nlohmann/json.hpp>

#include <ostream>

namespace gm {
namespace {

using Json = nlohmann::json;

void print(Console& console, const Json& json)
{
    console.showActivity("");
    // Names need not be valid UTF-8.
    console.out << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

Json orNull(const std::string& text)
{
    return text.empty() ? Json() : Json(text);
}

Json nodeName(const Snapshot& snapshot, GraphId graph, NodeId node)
{
    if (node == kNoNode)
        return {};
    const Node& named = snapshot.graphs[graph]->nodes[node];
    return valueOr(named.attrs[layer::kSharedName].string(), named.name);
}

Json toJson(const Snapshot& snapshot, const Findings& findings)
{
    Json list = Json::array();
    for (const Finding& finding : findings) {
        const auto nameOf = [&](NodeId node) { return nodeName(snapshot, finding.graph, node); };
        Json entry{{"check", finding.check},
                   {"severity", toString(finding.severity)},
                   {"node", nameOf(finding.node)},
                   {"message", finding.message},
                   {"cause", finding.cause},
                   {"repairs", finding.repairs},
                   {"chain", mapped(finding.chain, nameOf)}};
        if (finding.graph != kMainGraph)
            entry["function"] = snapshot.graphs[finding.graph]->name;
        if (!finding.group.empty())
            entry["group"] = finding.group;
        if (finding.isUncertain)
            entry["uncertain"] = true;
        if (!finding.runtimeMessage.empty())
            entry["runtime_message"] = finding.runtimeMessage;
        list.push_back(std::move(entry));
    }
    return list;
}

Json toJson(DType dtype, const Shape& shape)
{
    Json sizes = shape.hasRank() ? Json::array() : Json();
    for (const Dim size : shape.dims())
        sizes.push_back(size < 0 ? Json() : Json(size));
    return {{"dtype", dtype == DType::Unknown ? Json() : Json(toString(dtype))}, {"shape", std::move(sizes)}};
}

Json toJson(const GraphAnalysis& graph, const std::vector<Port>& ports)
{
    Json tensors = Json::object();
    for (const Port& port : ports) {
        const Node& node = graph.index[port.node];
        Json& entry = tensors[fmt::format("{}:{}", node.name, port.index)] =
            toJson(graph.facts(port).dtype, graph.facts(port).shape);
        if (graph.imported.isDerived.empty())
            continue;
        entry["declared"] = toJson(layer::declaredType(node, layer::kOutputs, port.index),
                                   layer::declaredShape(node, layer::kOutputs, port.index));
        entry["inferred"] =
            graph.index.tensorNumber(port) >= 0 && graph.imported.isDerived[graph.index.tensorNumber(port)];
    }
    return tensors;
}

Json toJson(const std::vector<SignatureTensor>& tensors)
{
    Json entries = Json::object();
    for (const SignatureTensor& tensor : tensors) {
        entries[tensor.key] = toJson(tensor.dtype, tensor.shape);
        entries[tensor.key]["tensor"] = tensor.tensor;
    }
    return entries;
}

void addMetadata(Json& json, const Metadata& metadata)
{
    json["tags"] = metadata.tags;
    json["other_tag_sets"] = metadata.otherTagSets;
    json["signatures"] = Json::object();
    for (const ServingSignature& signature : metadata.signatures)
        json["signatures"][signature.name] = {{"inputs", toJson(signature.inputs)},
                                              {"outputs", toJson(signature.outputs)}};
}

Json toJson(const Diagnosis& diagnosis)
{
    const Target& target = diagnosis.analysis->target();
    const char* otherwise = diagnosis.isUncertain() ? "unknown" : "loads";
    return {{"target", target.name},
            {"verdict", diagnosis.hasErrors() ? "fails" : otherwise},
            {"caveat", orNull(caveatOf(*diagnosis.analysis))},
            {"findings", toJson(diagnosis.snapshot(), diagnosis.findings)}};
}

Json toJson(const ConversionOptions& options, const ConversionFacts& facts)
{
    const auto entryOf = [](const ConversionFacts::Layer& layer) {
        return Json{{"name", layer.name}, {"op", layer.op}, {"error", layer.error}, {"input_error", layer.inputError}};
    };
    return {{"precision", options.precision ? Json(toString(*options.precision)) : Json()},
            {"bytes", facts.bytes},
            {"ops", facts.ops},
            {"fixed_sizes", facts.hasFixedSizes ? Json(*facts.hasFixedSizes) : Json()},
            {"host_needs", facts.hostNeeds},
            {"layers", mapped(facts.layers, entryOf)}};
}

Json toJson(const Snapshot& snapshot, const Verification& verification)
{
    // In the order of Verification::Verdict.
    constexpr std::array kVerdicts{"passed", "incomplete", "failed", "no-runtime"};
    Json json{{"passed", verification.verdict == Verification::Verdict::Passed},
              {"verdict", kVerdicts[static_cast<int>(verification.verdict)]},
              {"runtime", orNull(verification.runtime)},
              {"seen", verification.seen},
              {"not_verified", verification.notVerified},
              {"outputs", Json::object()},
              {"findings", toJson(snapshot, verification.explanation.causes)}};
    for (const Verification::Output& output : verification.outputs) {
        // In the order of Agreement::Kind.
        constexpr std::array kKinds{"agrees", "differs", "not-compared"};
        const Agreement& agreement = output.agreement;
        Json& record = json["outputs"][output.name] = toJson(output.dtype, output.shape);
        record["verdict"] = kKinds[static_cast<int>(agreement.kind)];
        record["largest_difference"] = agreement.largestDifference ? Json(*agreement.largestDifference) : Json();
        record["cosine"] = agreement.cosine ? Json(*agreement.cosine) : Json();
        record["same_top_class"] = agreement.isTopClassSame ? Json(*agreement.isTopClassSame) : Json();
        record["scale"] = agreement.scale ? Json(*agreement.scale) : Json();
        if (verification.conversion.isLossy()) {
            record["error"] = agreement.loss ? Json(*agreement.loss) : Json();
            record["top_class_agreement"] = agreement.topClassShare ? Json(*agreement.topClassShare) : Json();
        }
    }
    if (verification.facts.bytes > 0)
        json["conversion"] = toJson(verification.conversion, verification.facts);
    return json;
}

Json toJson(const Artifact& artifact)
{
    Json json = toJson(artifact.result);
    json["verification"] = artifact.verification ? toJson(artifact.result.snapshot(), *artifact.verification) : Json();
    json["passes"] = Json::array();
    for (const PassReport& report : artifact.reports) {
        const auto changed = filtered(report.changes, std::not_fn(&Change::isOfMetadata));
        json["passes"].push_back({{"name", report.pass},
                                  {"exactness", toString(report.exactness)},
                                  {"condition", report.condition},
                                  {"nodes", mapped(changed, &Change::name)},
                                  {"declined", report.declined},
                                  {"printed", report.output}});
    }
    return json;
}

Json toJson(const Snapshot& snapshot, const Location& location)
{
    Json json{{"first_difference", Json()},
              {"first_not_finite", orNull(location.firstNotFinite)},
              {"first_past_fp16", orNull(location.firstPastHalf)},
              {"compared_tensors", location.errors.size()},
              {"located", location.lines}};
    if (const std::optional<Location::Difference>& first = location.first) {
        const Json node = nodeName(snapshot, first->node.graph, first->node.node);
        Json& entry = json["first_difference"] = {{"node", first->node.exists() ? node : Json(first->tensor)},
                                                  {"tensor", first->tensor},
                                                  {"original_tensor", first->originalTensor},
                                                  {"kind", first->isRounding ? "rounding" : "step"},
                                                  {"error", first->error},
                                                  {"confirmed", first->isConfirmed}};
        if (first->node.graph != kMainGraph)
            entry["function"] = snapshot.graphs[first->node.graph]->name;
    }
    return json;
}

Json withAdvice(Json json, const Advice& advice)
{
    json["advice"] = advice.lines;
    json["next"] = advice.command.empty() ? Json() : Json(advice.command);
    return json;
}

} // namespace

void printCheckJson(Console& console, const Diagnosis& diagnosis, const Advice& advice)
{
    print(console, withAdvice(toJson(diagnosis), advice));
}

void printTargetChecksJson(Console& console, const std::vector<std::pair<Diagnosis, Advice>>& checks)
{
    const auto entryOf = [](const auto& check) { return withAdvice(toJson(check.first), check.second); };
    print(console, {{"targets", mapped(checks, entryOf)}});
}

void printRepairJson(Console& console, const JobResult& job, const std::string& output, const Advice& advice)
{
    Json json = withAdvice(toJson(job.artifacts.back()), advice);
    json["output"] = orNull(output);
    json["files"] = std::vector<std::string>(job.files.begin(), job.files.end());
    json["parts"] = Json::array();
    for (std::size_t nth = 0; nth < job.parts.size(); ++nth) {
        const ModelPart& part = job.split->parts[nth];
        Json& entry = json["parts"].emplace_back(
            Json{{"file", orNull(job.isWritten() ? job.parts[nth].path.string() : "")},
                 {"runs_in", part.runsInTarget ? part.model.analysis->target().name : "tensorflow"},
                 {"inputs", part.inputs},
                 {"outputs", part.outputs}});
        if (!part.init.empty())
            entry["init"] = part.init;
    }
    if (job.artifacts.size() > 1)
        json["before_conversion"] = toJson(job.artifacts.front());
    print(console, json);
}

void printInspectJson(Console& console, const Analysis& analysis, bool listsTensors)
{
    const Snapshot& snapshot = analysis.snapshot();
    const GraphAnalysis& main = analysis.main();
    const Endpoints& endpoints = interfaceOf(analysis);

    Json json{{"format", toString(snapshot.origin->format)},
              {"producer", snapshot.versions.producer},
              {"nodes", snapshot.main().nodes.count()},
              {"inputs", toJson(main, fedTensorsOf(analysis))},
              {"outputs", toJson(main, endpoints.outputs)},
              {"ops", countOps(snapshot)},
              {"functions", Json::array()}};
    for (const GraphId id : snapshot.graphIds()) {
        if (id == kMainGraph)
            continue;
        json["functions"].push_back(snapshot.graphs[id]->name);
        if (const GraphAnalysis& body = analysis.graph(id); listsTensors)
            json["function_tensors"][snapshot.graphs[id]->name] = toJson(body, body.index.tensors());
    }
    if (snapshot.metadata)
        addMetadata(json, *snapshot.metadata);
    if (const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint) {
        for (const auto& [key, tensor] : checkpoint->tensors)
            json["checkpoint"][key] = toJson(tensor.dtype, tensor.shape);
    }
    if (listsTensors)
        json["tensors"] = toJson(main, main.index.tensors());
    print(console, json);
}

void printPassesJson(Console& console, const std::vector<Pass>& passes)
{
    Json list = Json::array();
    for (const Pass& pass : passes) {
        Json rules = Json::array();
        for (const Rule& rule : pass.rules) {
            rules.push_back({{"name", rule.name}, {"exactness", toString(rule.exactness)}});
            rules.back().update(rule.isFault ? Json{{"fault", rule.name}, {"has_fix", rule.hasFix}}
                                             : Json{{"op", rule.op}});
        }
        const char* models = pass.dialect == Dialect::OpenVino ? "ir" : "tensorflow";
        list.push_back({{"name", pass.name},
                        {"title", pass.title},
                        {"summary", pass.summary},
                        {"exactness", toString(pass.exactness)},
                        {"automatic", pass.isAutomatic},
                        {"models", pass.dialect ? models : "all"},
                        {"rules", std::move(rules)}});
        if (!pass.target.empty())
            list.back()["target"] = pass.target;
    }
    print(console, {{"passes", std::move(list)}});
}

void printDiffJson(Console& console, const std::vector<Difference>& differences)
{
    Json list = Json::array();
    for (const Difference& difference : differences) {
        list.push_back(
            {{"change", toString(difference.kind)}, {"node", difference.name()}, {"details", difference.details()}});
        if (difference.was && difference.was->name != difference.name())
            list.back()["old_name"] = difference.was->name;
        if (difference.largestDifference)
            list.back()["largest_difference"] = *difference.largestDifference;
        if (!difference.function.empty())
            list.back()["function"] = difference.function;
    }
    print(console, {{"differences", std::move(list)}});
}

void printVerifyJson(Console& console, const Snapshot& snapshot, const Verification& verification,
                     const Location* location)
{
    Json json = toJson(snapshot, verification);
    if (location != nullptr)
        json.update(toJson(snapshot, *location));
    print(console, json);
}

void printExplainJson(Console& console, const Analysis& analysis, const Explanation& explanation)
{
    Json json{{"node", nodeName(analysis.snapshot(), explanation.graph, explanation.node)},
              {"target", explanation.target},
              {"findings", toJson(analysis.snapshot(), explanation.causes)},
              {"advice", orNull(explanation.advice)}};
    if (explanation.graph != kMainGraph)
        json["function"] = analysis.snapshot().graphs[explanation.graph]->name;
    print(console, json);
}

} // namespace gm
