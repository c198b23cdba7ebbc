#include "checks/error_text.h"

#include "analysis/analysis.h"
#include "base/text.h"

#include <algorithm>
#include <cctype>

namespace gm {
namespace {

/// Specific phrases come before those that they contain or appear beside.
const std::vector<ErrorKind> kErrorKinds{
    {{"_output_shapes attribute"}, {"output-shapes"}},
    {{"incompatible with expected", "Cannot find the variable that is an input"}, {"input-dtype"}},
    {{"colocated with unknown node"}, {"colocation"}},
    {{"NodeDef mentions attr"}, {"unknown-attribute"}},
    {{"NodeDef missing attr"}, {"missing-attribute"}},
    {{"NodeDef expected inputs"}, {"input-count"}},
    {{"AttrValue ", "list of allowed values", "must be at least minimum"}, {"attribute-value"}},
    {{"Op type not registered", "No op named", "Unsupported operation"},
     {"unknown-op"},
     "No edit can supply an op. Ask the model's author which library defines it and load that first, or cut the "
     "graph there with the pass extract."},
    {{"is not available in GraphDef version"}, {"removed-op"}},
    {{"min consumer version", "disallows consumer version"},
     {"graph-version"},
     "No edit helps: use a newer runtime, or ask the author to export with an older one."},
    {{"name contains invalid characters"}, {"node-name"}},
    {{"is not unique", "Duplicate node name"}, {"duplicate-name"}},
    {{"Unknown input node", "Connecting to invalid output"},
     {"missing-input"},
     "No edit can tell what the missing node computed. Ask the author for the file as it was before it was "
     "trimmed."},
    {{"Control dependencies must come after"}, {"input-order"}},
    {{"nodes in a cycle"}, {"cycle"}},
    {{"Graph contains a cycle", "Graph has cycles"},
     {"converter-loop", "cycle"},
     "The converter did not recognise a loop. Unroll it, or use a current converter."},
    {{"not convertible to numpy dtype", "during extracting attributes", "cannot be converted to Inference Engine IR"},
     {"converter-op"}},
    {{"supports only constant begin and end", "object has no attribute 'step'"}, {"converter-slice"}},
    {{"were found shape collision"}, {"converter-layout", "converter-image", "converter-slice"}},
    {{"TensorIteratorMerge"}, {"converter-iterator"}},
    {{"L2NormToNorm", "/MVN_"}, {"converter-fusion"}},
    {{"Sum of output sizes must match"}, {"empty-split", "shape-conflict"}},
    {{"does not support grouped convolutions"},
     {"grouped-convolution"},
     "The runtime is older than the model. Repair the model with --target tf-1.14."},
    {{"ieDims.empty", "DynamicToStaticShape"}, {"myriad-limits"}},
    {{"Incorrect weights in bin", "Empty weights data", "shape size are inconsistent"},
     {"ir-weights"},
     "No edit helps: ask for the .bin that was written together with this .xml."},
    {{"unsupported opset", "contain the operation with type", "cannot parse future versions",
      "Unable to read the model", "Cannot find reader for model"},
     {"ir-version", "ir-structure"},
     "No edit helps: ask the author to convert the model with the tools of your runtime's release."},
    {{"Can not find output port", "incorrect input with index", "that not in graph"}, {"ir-structure", "cycle"}},
    {{"same element type", "element types are inconsistent"}, {"ir-operands"}},
    {{"is not a member of enum", "Missing attribute '", "missing mandatory attribute", "Cannot parse '"},
     {"ir-attributes"}},
    {{"mismatch dimensions of output port"}, {"ir-ports"}},
    {{"different frames", "does not have value", "Mismatched parent frames", "must have a frame name",
      "more than one LoopCond", "corresponding Enter op"},
     {"loop-frames"},
     "Check that the fetched tensor lies neither inside a loop nor in a branch that is not taken."},
    {{"Cannot assign a device"}, {"pinned-device"}},
    {{"uninitialized value", "reading resource variable", "Could not find variable"},
     {"variable-without-value"},
     "The weights are not in this file, and running the initializer would make them random. Ask the author for the "
     "checkpoint, or for a graph frozen from it."},
    {{"must feed a value for placeholder"},
     {"training-flag"},
     "That placeholder is an input that the fetched tensor depends on: feed it."},
    {{"iterator has not been initialized", "has insufficient elements"}, {"input-pipeline"}},
    {{"callback pyfunc", "Could not find callback"},
     {"python-callback"},
     "No edit helps: the Python code was never saved. Ask the author to rewrite it with TensorFlow ops, or cut "
     "around it with the pass extract."},
    {{"Failed to find function", "is not defined.", "Return "},
     {"function-call"},
     "No edit can bring a function back. Ask the author for the file as it was before any clean-up script ran."},
    {{"Type mismatch between value", "Cannot parse tensor"},
     {"constant-data"},
     "The constant's data is damaged. Ask the author for the file again."},
    {{"shrink_axis_mask", "is not fully defined", "Cannot infer shapes or values", "None is only supported in the 1st",
      "dynamic dimension"},
     {"input-shape", "shape-conflict"},
     "The named node is only where the converter gave up. Give the shape of every input in full, batch included.",
     true},
    {{"Cannot feed value of shape"},
     {"input-shape"},
     "The array that is fed has another shape than the input. A missing batch axis is the usual reason."},
    {{"must be rank", "must be equal", "must be at least rank", "Incompatible shapes", "Cannot reshape",
      "Matrix size-incompatible", "Negative dimension size", "Input to reshape is a tensor"},
     {"shape-conflict", "input-shape"}},
    {{"Tensor had NaN", "Tensor had Inf"}, {"non-finite-weights"}},
    {{"not found in checkpoint", "requires shapes of both tensors to match", "Checksum does not match"},
     {"checkpoint-keys"},
     "The graph and the checkpoint do not fit together, and restoring only what matches would leave the rest random. "
     "Give the checkpoint too, with --checkpoint or in the Checkpoint tab, to have the keys paired."},
    {{"No OpKernel was registered"},
     {},
     "This build of the runtime has no kernel for that op, dtype and device. If the outputs do not need the node, "
     "the pass prune removes it. Otherwise no edit helps: ask the author to export without it."},
    {{"only supports NHWC", "supports the NHWC tensor format"}, {"channels-first"}},
    {{"logits must be 2-dimensional"},
     {"softmax-rank"},
     "The runtime is older than the model. Repair the model with --target tf-1.10."},
    {{"Table not initialized"},
     {"table-initializer"},
     "The host has to run the table's initializer after loading. If the file has none, ask the author for a "
     "SavedModel with its assets."},
    {{"Error parsing message", "Wrong wire type", "Invalid GraphDef"},
     {},
     "The file opens here, so the loader expects another container. Convert it to the one that the loader reads."},
    {{"Could not find meta graph def", "MetaGraphDef associated with tags"},
     {},
     "The loader asks for tags that this file does not have. Inspect it to see its own."},
};

bool isNameCharacter(char symbol)
{
    return std::isalnum(static_cast<unsigned char>(symbol)) != 0 ||
           std::string_view("_./->").find(symbol) != std::string_view::npos;
}

/// Tries the name without one leading scope after another.
std::optional<NodeRef> findNode(const Analysis& analysis, const std::vector<GraphId>& graphs, std::string_view name)
{
    while (true) {
        for (const GraphId graph : graphs) {
            if (const NodeId node = analysis.graph(graph).index.find(name); node != kNoNode)
                return NodeRef{graph, node};
        }
        const std::size_t slash = name.find('/');
        if (slash == std::string_view::npos || slash == 0)
            return std::nullopt;
        name.remove_prefix(slash + 1);
    }
}

/// Plain words such as "input" or "add" are node names too, so a name needs a sign that it is meant as one.
int signsOfBeingAName(std::string_view before, std::string_view word, std::string_view after)
{
    const bool isQuoted = before.ends_with('\'') || before.ends_with('"');
    if (isQuoted)
        before.remove_suffix(1);
    if (before.ends_with("File ") || before.ends_with("attr ") || before.ends_with("op: ") || before.ends_with('\\'))
        return 0;
    for (const std::string_view lead :
         {"node ", "Node ", "Node: ", "operation ", "layer ", "tensor ", "Tensor ", "value ", "variable "}) {
        if (before.ends_with(lead))
            return lead.ends_with("ode ") || lead.ends_with("ode: ") || isQuoted ? 3 : 2;
    }
    const bool isTensor =
        after.size() > 1 && after[0] == ':' && std::isdigit(static_cast<unsigned char>(after[1])) != 0;
    return isQuoted || isTensor || word.find('/') != std::string_view::npos ? 1 : 0;
}

} // namespace

ErrorText::ErrorText(std::string_view text)
{
    // Terminals and forums wrap lines anywhere there is a space.
    for (const char symbol : text) {
        const bool isSpace = std::isspace(static_cast<unsigned char>(symbol)) != 0;
        if (!isSpace || !m_text.ends_with(' '))
            m_text += isSpace ? ' ' : symbol;
    }
}

const ErrorKind* ErrorText::kind() const
{
    for (const ErrorKind& kind : kErrorKinds) {
        if (std::ranges::any_of(kind.phrases, [&](std::string_view phrase) { return contains(phrase); }))
            return &kind;
    }
    return nullptr;
}

std::vector<NodeRef> ErrorText::namedNodes(const Analysis& analysis) const
{
    std::vector<GraphId> graphs = analysis.snapshot().graphIds();
    std::ranges::stable_partition(
        graphs, [&](GraphId id) { return id != kMainGraph && contains(analysis.snapshot().graphs[id]->name); });

    std::vector<std::pair<int, NodeRef>> found;
    const std::string_view text = m_text;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        for (end = start; end < text.size() && isNameCharacter(text[end]);)
            ++end;
        std::string_view word = text.substr(start, end - start);
        const int signs = signsOfBeingAName(text.substr(0, start), word, text.substr(end));
        while (word.ends_with('.'))
            word.remove_suffix(1);
        if (const std::optional<NodeRef> node =
                signs > 0 && !word.empty() ? findNode(analysis, graphs, word) : std::nullopt)
            found.emplace_back(signs, *node);
    }
    std::ranges::stable_sort(found, std::greater(), &std::pair<int, NodeRef>::first);
    std::vector<NodeRef> nodes;
    nodes.reserve(found.size());
    for (const auto& [signs, node] : found)
        nodes.push_back(node);
    return nodes;
}

} // namespace gm
