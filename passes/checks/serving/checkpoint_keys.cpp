#include "checks/check_context.h"

#include "keys/key_matching.h"

#include <set>

namespace gm {
namespace {

Finding& report(CheckContext& context, const WantedKey& wanted, Severity severity, std::string message)
{
    const bool hasRestore = wanted.restore != kNoNode;
    Finding& finding = context.report(severity, hasRestore ? wanted.restore : wanted.variable, std::move(message));
    finding.graph = wanted.graph;
    return finding;
}

void checkPaired(CheckContext& context, const WantedKey& wanted, const KeyMatching::Pair& pair)
{
    const Checkpoint& checkpoint = *context.snapshot().variables.checkpoint;
    const StoredTensor& stored = checkpoint.tensors.at(pair.stored);
    const bool isRead = !stored.damage.empty() || (context.options.readsWeights && stored.dtype != DType::Variant);
    if (const Result<Tensor> value = isRead ? readTensor(checkpoint, pair.stored) : Tensor(); !value) {
        Finding& finding = report(context, wanted, Severity::Error, value.error().message);
        finding.cause = "The checkpoint is damaged";
        finding.runtimeMessage = "Checksum does not match";
    } else if (!fits(wanted, stored)) {
        Finding& finding = report(context, wanted, Severity::Error,
                                  fmt::format("{} is {} in the graph, but {} in the checkpoint", wanted.key,
                                              toString(TensorFacts{wanted.dtype, wanted.shape}),
                                              toString(TensorFacts{stored.dtype, stored.shape})));
        finding.cause = "The checkpoint was trained with other sizes or dtypes";
        finding.runtimeMessage = "requires shapes of both tensors to match";
    } else if (!pair.rule.empty()) {
        // Without a restore op, nothing asks for the key, and freezing follows the pair by itself.
        Finding& finding =
            report(context, wanted, wanted.restore != kNoNode ? Severity::Error : Severity::Note,
                   fmt::format("The graph asks for {}, and the checkpoint has it as {}", wanted.key, pair.stored));
        finding.cause = "Keys differ between graph and checkpoint: " + pair.rule;
        finding.runtimeMessage = fmt::format("Key {} not found in checkpoint", wanted.key);
        if (wanted.restore != kNoNode)
            finding.kinds = {"renamed-keys"};
    }
}

} // namespace

void checkCheckpointKeys(CheckContext& context)
{
    if (!context.snapshot().variables.checkpoint)
        return;
    const KeyMatching matching = matchKeys(context.analysis);
    std::set<std::string_view> seen;
    for (const WantedKey& wanted : matching.wanted) {
        if (!seen.insert(wanted.key).second)
            continue;
        if (const auto pair = matching.pairs.find(wanted.key); pair != matching.pairs.end()) {
            checkPaired(context, wanted, pair->second);
            continue;
        }
        const std::vector<std::string>& candidates = *matching.candidates.at(wanted.key);
        const bool matters = wanted.restore != kNoNode || context.isNeeded(wanted.variable);
        Finding& finding = report(context, wanted, errorIf(matters),
                                  fmt::format("{} is not in the checkpoint{}", wanted.key,
                                              candidates.empty() ? "" : ". It could be " + joinFirst(candidates, 6)));
        finding.cause = candidates.empty() ? "The checkpoint has nothing for some variables"
                                           : "Some keys are missing, and a wrong guess would be silent: choose with "
                                             "--map, or in the Checkpoint tab";
        if (matching.crowded.contains(wanted.key))
            finding.cause = "Some keys are missing, and hundreds are too alike for a rule to be sought: choose with "
                            "--map, or in the Checkpoint tab";
        finding.runtimeMessage = fmt::format("Key {} not found in checkpoint", wanted.key);
    }
    if (matching.wanted.empty())
        return;
    for (const std::string& key : matching.unused)
        context.report(Severity::Note, kNoNode, "The graph does not ask for {}", key).cause =
            "Some keys of the checkpoint are not used";
}

} // namespace gm
