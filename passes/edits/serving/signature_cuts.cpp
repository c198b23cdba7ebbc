#include "edits/serving/serving.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"
#include "base/containers.h"
#include "base/text.h"
#include "objects/computation.h"

namespace gm {
namespace {

std::vector<Port> tensorsOfEntries(const Analysis& analysis, const std::vector<SignatureTensor>& entries)
{
    return filtered(mapped(entries, [&](const SignatureTensor& entry) { return tensorOf(analysis, entry); }),
                    [&](Port port) { return analysis.main().index.tensorNumber(port) >= 0; });
}

/// Moves the ends of one signature.
class SignatureCutter {
public:
    SignatureCutter(const Rewriter& rewriter, ServingSignature signature)
        : m_before(rewriter.base()), m_now(rewriter.analysis()), m_index(m_now.main().index),
          m_signature(std::move(signature)),
          m_wasComputed(upstreamOf(m_before.main().index, nodesOf(tensorsOfEntries(m_before, m_signature.outputs))))
    {
    }

    bool computed(NodeId id) const { return id < std::ssize(m_wasComputed) && m_wasComputed[id]; }

    /// The tensors that led to its outputs, depend on its inputs, and have lost all their consumers.
    std::vector<Port> looseEnds() const
    {
        if (std::ranges::none_of(m_signature.outputs, [&](const SignatureTensor& entry) { return isCutOff(entry); }))
            return {};
        const GraphIndex& before = m_before.main().index;
        const std::vector<bool> isFed = downstreamOf(before, nodesOf(tensorsOfEntries(m_before, m_signature.inputs)));
        std::set<Port> ends;
        for (const NodeId id : m_index.ids()) {
            if (!computed(id) || !isFed[id] || !m_index.uses(id).empty() || m_index.inputs(id).empty())
                continue;
            for (const Use& use : before.uses(id)) {
                if (computed(use.node) && m_index.tensorNumber({id, use.port}) >= 0)
                    ends.insert({id, use.port});
            }
        }
        return {ends.begin(), ends.end()};
    }

    /// Nothing if it stays as it is, or has no output left. `fedByLoader` is sorted.
    std::optional<ServingSignature> cut(const std::vector<Port>& newOutputs, const std::vector<NodeId>& fedByLoader)
    {
        removeIf(m_signature.outputs, "output", [&](const SignatureTensor& entry) { return isCutOff(entry); });
        addAll(m_signature.outputs, "output", newOutputs);
        if (m_signature.outputs.empty())
            return std::nullopt;
        const std::vector<bool> isNeeded = neededNodes();
        std::vector<Port> placeholders;
        for (const NodeId id : m_index.withOp({"Placeholder"})) {
            const bool wasFed = computed(id) && m_before.main().index.op(id) == "Placeholder";
            if (isNeeded[id] && !wasFed && !std::ranges::binary_search(fedByLoader, id))
                placeholders.push_back({id, 0});
        }
        const bool isCut = !m_changes.empty() || !placeholders.empty();
        removeIf(m_signature.inputs, "input", [&](const SignatureTensor& entry) {
            const NodeId id = tensorOf(m_now, entry).node;
            return isCutOff(entry) || (isCut && id != kNoNode && computed(id) && !isRead(id, isNeeded));
        });
        addAll(m_signature.inputs, "input", placeholders);
        return m_changes.empty() ? std::nullopt : std::optional(m_signature);
    }

    const std::vector<std::string>& changes() const { return m_changes; }

private:
    bool isCutOff(const SignatureTensor& entry) const
    {
        return tensorOf(m_before, entry).exists() && m_index.tensorNumber(tensorOf(m_now, entry)) < 0;
    }

    /// By node id, up to the tensors that are fed, and without those.
    std::vector<bool> neededNodes() const
    {
        const std::vector<Port> inputs = tensorsOfEntries(m_now, m_signature.inputs);
        std::vector<NodeId> outputs = nodesOf(tensorsOfEntries(m_now, m_signature.outputs));
        return nodesBetween(m_index, inputs, {}, std::move(outputs));
    }

    bool isRead(NodeId id, const std::vector<bool>& isNeeded) const
    {
        return std::ranges::any_of(m_index.uses(id), [&](const Use& use) { return isNeeded[use.node]; }) ||
               contains(tensorsOfEntries(m_now, m_signature.outputs), id, &Port::node);
    }

    void removeIf(std::vector<SignatureTensor>& entries, std::string_view side,
                  const std::function<bool(const SignatureTensor&)>& test)
    {
        std::erase_if(entries, [&](const SignatureTensor& entry) {
            const bool goes = test(entry);
            if (goes)
                m_changes.push_back(fmt::format("loses the {} {}", side, entry.key));
            return goes;
        });
    }

    void addAll(std::vector<SignatureTensor>& entries, std::string_view side, const std::vector<Port>& ports)
    {
        std::set<std::string> keys;
        for (const SignatureTensor& entry : entries)
            keys.insert(entry.key);
        for (const Port& port : ports) {
            SignatureTensor entry = withNameInFile(m_now.snapshot(), describeTensor(m_now.main(), port));
            while (!keys.insert(entry.key).second)
                entry.key += '_';
            m_changes.push_back(fmt::format("gains the {} {}", side, entry.key));
            entries.push_back(std::move(entry));
        }
        std::ranges::sort(entries, {}, &SignatureTensor::key);
    }

    const Analysis& m_before;
    const Analysis& m_now;
    const GraphIndex& m_index;
    ServingSignature m_signature;
    std::vector<bool> m_wasComputed;
    std::vector<std::string> m_changes;
};

/// `choose` gives the tensors that a signature could gain as outputs. It gains those that no signature has.
void cutSignatures(Rewriter& rewriter, const std::function<std::vector<Port>(const SignatureCutter&)>& choose)
{
    rewriter.refresh();
    const Analysis& analysis = rewriter.analysis();
    const Snapshot& snapshot = analysis.snapshot();
    std::vector<NodeId> fedByLoader = rootsOf(snapshot, analysis.main().index, Root::Kind::Asset);
    std::ranges::sort(fedByLoader);
    std::set<Port> served;
    for (const ServingSignature& signature : snapshot.metadata->signatures)
        std::ranges::copy(tensorsOfEntries(analysis, signature.outputs), std::inserter(served, served.end()));
    for (const ServingSignature& signature : snapshot.metadata->signatures) {
        if (signature.name.starts_with("__saved_model_"))
            continue;
        SignatureCutter cutter(rewriter, signature);
        std::vector<Port> outputs = choose(cutter);
        std::erase_if(outputs, [&](Port port) { return served.contains(port); });
        if (const std::optional<ServingSignature> cut = cutter.cut(outputs, fedByLoader)) {
            rewriter.editMetadata([&](Metadata& metadata) { putSignature(metadata, *cut); });
            rewriter.note(fmt::format("The signature {} {}.", signature.name, joinFirst(cutter.changes(), 12)));
        }
    }
}

/// Spares most passes another analysis.
bool movesEnds(Rewriter& rewriter)
{
    const GraphIndex& before = rewriter.base().main().index;
    const GraphEditor& graph = rewriter.main();
    std::set<NodeId> named;
    for (const auto& [root, node] : rootsOf(rewriter.base().snapshot(), before)) {
        if (root->kind <= Root::Kind::Output)
            named.insert(node);
    }
    return std::ranges::any_of(graph.editedNodes(), [&](NodeId id) {
        if (!graph.has(id))
            return named.contains(id);
        const auto isNewPlaceholder = [&](const Input& input) {
            const NodeId source = graph.find(input.node);
            return source != kNoNode && graph[source].op == "Placeholder" && !named.contains(source);
        };
        const bool hasOtherOp = graph.isNew(id) || before[id].op != graph[id].op;
        return (hasOtherOp && (graph[id].op == "Placeholder" || named.contains(id))) ||
               std::ranges::any_of(graph[id].inputs, isNewPlaceholder);
    });
}

} // namespace

SignatureTensor withNameInFile(const Snapshot& snapshot, SignatureTensor entry)
{
    const Input named = parseInput(entry.tensor);
    entry.tensor = fmt::format("{}:{}", snapshot.nameInFile(named.node), named.port);
    return entry;
}

void putSignature(Metadata& metadata, ServingSignature signature)
{
    const ServingSignature old = valueOr(findBy(metadata.signatures, signature.name, &ServingSignature::name));
    for (const Root::Kind kind : {Root::Kind::Input, Root::Kind::Output}) {
        const auto side = kind == Root::Kind::Input ? &ServingSignature::inputs : &ServingSignature::outputs;
        // The nodes of sparse entries are known only as roots, and stay.
        std::set<std::string> named;
        for (const SignatureTensor& entry : old.*side)
            named.insert(parseInput(entry.tensor).node);
        std::erase_if(metadata.roots, [&](const Root& root) {
            return root.kind == kind && root.owner == signature.name && named.contains(root.node);
        });
        for (const SignatureTensor& entry : signature.*side) {
            if (!entry.tensor.empty())
                metadata.roots.push_back({kind, parseInput(entry.tensor).node, signature.name});
        }
    }
    signature.copyOf = signature.copyOf.value_or(signature.name);
    std::erase_if(metadata.signatures, [&](const ServingSignature& other) { return other.name == signature.name; });
    metadata.signatures.push_back(std::move(signature));
    std::ranges::sort(metadata.signatures, {}, &ServingSignature::name);
}

void removeSignature(Metadata& metadata, const std::string& name)
{
    std::erase_if(metadata.signatures, [&](const ServingSignature& signature) { return signature.name == name; });
    std::erase_if(metadata.roots,
                  [&](const Root& root) { return root.kind <= Root::Kind::Output && root.owner == name; });
}

void endSignaturesAt(Rewriter& rewriter, const std::vector<Port>& outputs)
{
    if (callableSignatures(rewriter.analysis().snapshot()).empty())
        return;
    const GraphIndex& before = rewriter.base().main().index;
    const std::vector<bool> wasServed =
        upstreamOf(before, rootsOf(rewriter.base().snapshot(), before, Root::Kind::Output));
    cutSignatures(rewriter, [&](const SignatureCutter& cutter) {
        return filtered(outputs, [&](Port port) {
            const bool isNew = port.node >= std::ssize(wasServed) || !wasServed[port.node];
            return isNew || cutter.computed(port.node);
        });
    });
    rewriter.refresh();
    const GraphIndex& index = rewriter.analysis().main().index;
    std::set<NodeId> named;
    for (const LocatedRoot& root : rootsOf(rewriter.analysis().snapshot(), index))
        named.insert(root.node);
    for (const NodeId id : rootsOf(rewriter.base().snapshot(), before, Root::Kind::Input)) {
        if (rewriter.main().has(id) && !named.contains(id) && !rewriter.main().isUsed(id))
            rewriter.main().remove(id);
    }
}

void followCutsInSignatures(Rewriter& rewriter)
{
    if (!callableSignatures(rewriter.base().snapshot()).empty() && movesEnds(rewriter))
        cutSignatures(rewriter, &SignatureCutter::looseEnds);
}

} // namespace gm
