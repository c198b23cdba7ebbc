#include "objects/follow_edits.h"

#include "analysis/calls.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/containers.h"
#include "base/text.h"
#include "formats/origin.h"
#include "objects/model_state.h"
#include "objects/object_graph.h"
#include "tensorflow/meta_graph.h"

namespace gm {
namespace {

/// A concrete function of a callable.
struct Trace {
    std::string callable;
    bool isEdited = false;
    bool mapsTensors = false;
    /// The signature that computed the same in the file, and the way from this one's tensors to that one's.
    Fate* twin = nullptr;
    Correspondence places;
    bool isStillTwin = false;
};

class ObjectGraphFollower {
public:
    ObjectGraphFollower(ObjectGraph& objects, ModelState& before, ModelState& after)
        : m_objects(objects), m_before(before), m_after(after)
    {
    }

    /// False if the object graph cannot express the edits.
    bool follow(const ObjectGraph& objectsInFile)
    {
        if (m_before.loading.effects != m_after.loading.effects)
            return false;
        findFates(objectsInFile);
        if (!followSignatures())
            return false;
        const std::vector<Callable> callables = m_objects.callables();
        for (const Callable& callable : callables) {
            for (const std::string& function : callable.functions)
                readTrace(function, callable.path);
        }
        for (const Callable& callable : callables)
            followCallable(callable);
        if (outdatesKeras())
            m_objects.dropKerasMetadata();
        return true;
    }

    bool outdatesKeras() const
    {
        return std::ranges::any_of(m_fates,
                                   [](const auto& fate) { return fate.second.after && !fate.second.isUnchanged(); }) ||
               std::ranges::any_of(m_traces, [](const auto& trace) { return trace.second.isEdited; });
    }

    /// A FunctionDefLibrary of the new functions.
    const Rope& library() const { return m_library; }

    std::vector<std::string> warnings() const
    {
        std::vector<std::string> lines;
        if (!m_disabled.empty())
            lines.push_back(
                fmt::format("After tf.saved_model.load, these raise an error where they would have computed "
                            "the unedited model, as with training=True: {}. The signatures work as edited.",
                            joinFirst(m_disabled, 4)));
        if (!m_editedAlone.empty())
            lines.push_back(
                fmt::format("The edit changes {} after tf.saved_model.load, but no signature. To change what "
                            "is served, edit a function that the main graph calls.",
                            joinFirst(m_editedAlone, 4)));
        for (const auto& [name, fate] : m_fates) {
            const auto twin = std::ranges::find_if(m_fates, [&](const auto& other) {
                return fate.after != nullptr && !fate.isUnchanged() && other.second.isUnchanged() &&
                       correspondence(other.second.before->computation, fate.before->computation);
            });
            if (twin != m_fates.end())
                lines.push_back(fmt::format(
                    "The signature {} computed the same as {}, and has not been edited with it.", twin->first, name));
        }
        return lines;
    }

private:
    void findFates(const ObjectGraph& objectsInFile)
    {
        for (const ServingSignature& signature : m_after.model.snapshot().metadata->signatures) {
            if (m_after.signatures.contains(signature.name))
                m_namesInFile[signature.name] =
                    signature.copyOf.value_or("").empty() ? signature.name : *signature.copyOf;
        }
        std::map<std::string_view, const ModelState::Signature*> successors;
        for (const auto& [present, inFile] : m_namesInFile) {
            if (present == inFile || !successors.contains(inFile))
                successors[inFile] = &m_after.signatures.at(present);
        }
        for (const auto& [name, signature] : m_before.signatures) {
            Fate& fate = m_fates[name] = fateOf(signature, successors[name]);
            if (const ConcreteFunction* function = objectsInFile.find(objectsInFile.functionOfSignature(name)))
                fate.objects.insert(function->bound.begin(), function->bound.end());
        }
    }

    bool isServedRightly(const ModelState::Signature& signature)
    {
        const auto before = m_before.signatures.find(m_namesInFile[signature.entries.name]);
        return !m_objects.functionOfSignature(signature.entries.name).empty() && before != m_before.signatures.end() &&
               isSameSignature(before->second, signature);
    }

    bool followSignatures()
    {
        for (const auto& [name, signature] : m_after.signatures) {
            if (isServedRightly(signature))
                continue;
            std::optional<SignatureFunction> function =
                functionFor(m_after.model.main().index, signature, m_after.reader.bound(), newFunctionName());
            if (!function || !m_objects.setSignature(signature.entries, function->name, function->bound))
                return false;
            wire::putMessage(m_library, fields::Library::kFunction, function->definition);
            m_functions.emplace(name, *std::move(function));
        }
        m_objects.keepOnlySignatures(keysOf(m_after.signatures));
        return true;
    }

    /// The loader takes what stands between the prefix and the number for the function's name.
    std::string newFunctionName()
    {
        std::string name;
        do
            name = fmt::format("__inference_edited_{}", ++m_namesGiven);
        while (m_after.model.ops().findFunction(name) != kNoGraph);
        return name;
    }

    void readTrace(const std::string& function, const std::string& callable)
    {
        const ConcreteFunction* described = m_objects.find(function);
        if (described == nullptr || m_traces.contains(function))
            return;
        const Computation was = m_before.reader.ofFunction(function, described->bound);
        const Computation is = m_after.reader.ofFunction(function, described->bound);
        Trace& trace = m_traces[function] = {callable, was.isComplete && !isSameComputation(was, is),
                                             was.argumentCount > 0 && !was.results.empty()};
        int bestRank = 0;
        for (auto& [name, fate] : m_fates) {
            // Of several signatures that were the same, it follows its namesake, else the default one.
            const int rank =
                fate.after == nullptr ? 1 : 2 + (name == callable ? 2 : 0) + (name == kDefaultSignature ? 1 : 0);
            if (const auto places = rank > bestRank ? correspondence(was, fate.before->computation) : std::nullopt) {
                bestRank = rank;
                trace.twin = &fate;
                trace.places = *places;
            }
        }
        if (trace.twin == nullptr || !trace.twin->places)
            return;
        Fate& fate = *trace.twin;
        trace.places = {chained(trace.places.arguments, fate.places->arguments),
                        chained(trace.places.results, fate.places->results)};
        trace.isStillTwin = fate.hasSameSpecs && agree(correspondence(is, fate.after->computation), trace.places);
        fate.isEditedInAllTraces |= trace.isStillTwin && !isCalledByMainGraph(function) && m_hasKerasLayers;
    }

    bool isCalledByMainGraph(const std::string& function)
    {
        if (m_isCalled.empty())
            m_isCalled = reachableGraphs(m_before.model.snapshot(), m_before.model.ops());
        return m_isCalled[m_before.model.ops().findFunction(function)];
    }

    bool redirect(const std::string& function, const Trace& trace)
    {
        const Fate& fate = *trace.twin;
        const ConcreteFunction described = *m_objects.find(function);
        std::optional arguments = specsIn(described.arguments);
        std::optional results = specsIn(described.results);
        if (!fate.places || !m_functions.contains(fate.after->entries.name) || !arguments || !results ||
            arguments->size() != trace.places.arguments.size() || results->size() != trace.places.results.size())
            return false;
        const ServingSignature& signature = fate.after->entries;
        arguments = mapped(trace.places.arguments, [&](int place) { return signature.inputs[place]; });
        results = mapped(trace.places.results, [&](int place) { return signature.outputs[place]; });
        const SignatureFunction& callee = m_functions.at(signature.name);
        const std::string name = newFunctionName();
        wire::putMessage(m_library, fields::Library::kFunction,
                         functionThatCalls(callee, signature, name, *arguments, trace.places));
        m_objects.redirect(function, name,
                           {callee.bound, withSpecs(described.arguments, *arguments).flatten(),
                            withSpecs(described.results, *results).flatten()});
        return true;
    }

    /// Whether a trace that is no signature's twin holds a copy of what was edited: the model in training, or a layer.
    bool isLeftBehind(const std::string& function, const Callable& callable) const
    {
        const Trace& trace = m_traces.at(function);
        if (trace.isEdited || !trace.mapsTensors)
            return false;
        const std::vector<int>& bound = m_objects.find(function)->bound;
        return std::ranges::any_of(m_fates, [&](const auto& entry) {
            const Fate& fate = entry.second;
            if (fate.after == nullptr || (fate.places && fate.hasSameResults) || fate.isUnchanged() ||
                fate.isEditedInAllTraces)
                return false;
            const auto isItsTwin = [&](const std::string& other) {
                return m_traces.contains(other) && m_traces.at(other).twin == &fate;
            };
            const std::set<int>& read = fate.objects;
            return std::ranges::any_of(callable.functions, isItsTwin) ||
                   std::ranges::any_of(bound, [&](int object) { return read.contains(object); }) ||
                   (bound.empty() && (read.empty() || m_hasKerasLayers));
        });
    }

    void followCallable(const Callable& callable)
    {
        for (const std::string& function : callable.functions) {
            if (!m_traces.contains(function) || !m_followed.insert(function).second)
                continue;
            const Trace& trace = m_traces.at(function);
            if (trace.isStillTwin)
                continue;
            if (trace.twin != nullptr && trace.twin->isUnchanged()) {
                if (trace.isEdited)
                    addOnce(m_editedAlone, callable.path);
            } else if (trace.twin != nullptr ? !redirect(function, trace) : isLeftBehind(function, callable)) {
                m_objects.disable(function);
                addOnce(m_disabled, callable.path);
            }
        }
    }

    static void addOnce(std::vector<std::string>& paths, const std::string& path)
    {
        if (paths.empty() || paths.back() != path)
            paths.push_back(path);
    }

    ObjectGraph& m_objects;
    ModelState& m_before;
    ModelState& m_after;
    bool m_hasKerasLayers = m_objects.hasKerasLayers();
    std::map<std::string, std::string> m_namesInFile;
    /// By the names that the signatures have in the file.
    std::map<std::string, Fate> m_fates;
    std::map<std::string, SignatureFunction> m_functions;
    std::map<std::string, Trace> m_traces;
    std::set<std::string> m_followed;
    std::vector<bool> m_isCalled;
    std::vector<std::string> m_disabled;
    std::vector<std::string> m_editedAlone;
    Rope m_library;
    int m_namesGiven = 0;
};

/// `library` joins the graph's own.
Rope withObjectGraph(const Bytes& metaGraph, const std::optional<Rope>& objects, const Rope& library)
{
    Rope out;
    for (const wire::Field& field : wire::Fields(metaGraph.view())) {
        const std::string_view own =
            field.number == fields::MetaGraph::kGraph ? wire::findBytes(field.bytes(), fields::GraphDef::kLibrary) : "";
        if (!own.empty()) {
            Rope joined(metaGraph.share(own));
            joined.append(library);
            wire::putMessage(out, field.number, wire::replacePayload(metaGraph.share(field.bytes()), own, joined));
        } else if (field.number != fields::MetaGraph::kObjectGraph) {
            out.append(metaGraph.share(field.whole));
        } else if (objects) {
            wire::putMessage(out, field.number, *objects);
        }
    }
    return out;
}

/// Converters and Serving take dtypes and shapes from the signature. Returns whether any has changed.
bool updateEntries(const Analysis& analysis, ServingSignature& signature)
{
    const GraphIndex& index = analysis.main().index;
    bool hasChanged = false;
    const auto update = [&](SignatureTensor& entry, DType dtype, const Shape& shape) {
        hasChanged |= dtype != entry.dtype || shape != entry.shape;
        entry.dtype = dtype;
        entry.shape = shape;
    };
    // tf.saved_model.load holds the outputs to their recorded sizes, which were those for the former inputs.
    bool areOutputsStale = false;
    for (SignatureTensor& entry : signature.inputs) {
        const Node* input = entry.tensor.empty() ? nullptr : index.graph().nodes.find(tensorOf(analysis, entry).node);
        if (input == nullptr || !input->isEdited || input->op != "Placeholder")
            continue;
        const Shape shape = valueOr(input->attrs["shape"].shape(), entry.shape);
        areOutputsStale |= unify(entry.shape, shape) != shape;
        update(entry, valueOr(input->attrs["dtype"].type(), entry.dtype), shape);
    }
    for (SignatureTensor& entry : signature.outputs) {
        if (entry.tensor.empty())
            continue;
        const TensorFacts& facts = analysis.main().facts(tensorOf(analysis, entry));
        const bool hasOtherType = facts.dtype != DType::Unknown && baseType(facts.dtype) != baseType(entry.dtype);
        if (hasOtherType || !unify(facts.shape, entry.shape))
            update(entry, hasOtherType ? baseType(facts.dtype) : entry.dtype, facts.shape);
        if (areOutputsStale && entry.shape.hasRank())
            update(entry, entry.dtype, Shape::ofRank(entry.shape.rank()));
    }
    return hasChanged;
}

} // namespace

Snapshot withPresentSignatures(const Snapshot& snapshot)
{
    if (!snapshot.isEdited() || callableSignatures(snapshot).empty())
        return snapshot;
    const Analysis analysis(snapshot, {.trustsNotes = false});
    Metadata metadata = *snapshot.metadata;
    for (ServingSignature& signature : metadata.signatures) {
        if (updateEntries(analysis, signature)) {
            signature.copyOf = signature.copyOf.value_or(signature.name);
            metadata.before = snapshot.metadata;
        }
    }
    Snapshot present = snapshot;
    present.metadata = std::make_shared<const Metadata>(std::move(metadata));
    return present;
}

Encoded withEditsInObjectGraph(const Bytes& metaGraph, const Snapshot& snapshot)
{
    const Metadata written = decodeMetadata(metaGraph);
    if (!written.hasObjectGraph)
        return {.content = Rope(metaGraph), .outdatesKeras = true};
    Snapshot original = decodeMetaGraph(snapshot.origin->metaGraph);
    original.origin = snapshot.origin;
    const Analysis inFile(original, {});
    const Analysis edited(snapshot, {});
    const ObjectGraph objectsInFile(
        wire::findBytes(snapshot.origin->metaGraph.view(), fields::MetaGraph::kObjectGraph));
    const BoundTensors bound = boundTensorsOf(inFile, objectsInFile);
    ModelState before(inFile, *original.metadata, bound);
    ModelState after(edited, written, boundTensorsAfterEdits(bound, inFile, edited));

    // The object graph of a text model is not read, and keeps its text.
    if (snapshot.origin->isPartial && isServedAlike(before, after))
        return {Rope(metaGraph)};
    ObjectGraph objects(wire::findBytes(metaGraph.view(), fields::MetaGraph::kObjectGraph));
    objects.copySignatures(snapshot.metadata->signatures);
    ObjectGraphFollower follower(objects, before, after);
    if (!snapshot.origin->isPartial && follower.follow(objectsInFile))
        return {withObjectGraph(metaGraph, objects.encode(), follower.library()), follower.warnings(),
                follower.outdatesKeras()};
    return {withObjectGraph(withMainOpInCollection(metaGraph), std::nullopt, {}),
            {"The object graph cannot express this edit, and is left out. After tf.saved_model.load, call "
             "model.signatures[NAME]: the model itself is no longer callable."},
            true};
}

} // namespace gm
