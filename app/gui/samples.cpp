#include "gui/samples.h"

#include "base/embedded.h"

#include <array>
#include <fstream>

namespace gm {

EmbeddedFiles embeddedSamples();

std::span<const SampleModel> samples()
{
    static constexpr auto kSamples = std::to_array<SampleModel>({
        {"frozen-lstm.pb", "A frozen LSTM", "…incompatible with expected resource", "tf-2.18"},
        {"stale-shapes.pb", "After the popular patch", "_output_shapes attribute inconsistent…", "tf-2.18"},
        {"batch-norm.pb", "A frozen batch norm", "…incompatible with expected float_ref", "tf-2.18"},
        {"cnn.pb", "A new model, an old runtime", "NodeDef mentions attr… not in Op", "tf-1.10"},
        {"open-batch.pb", "An open batch size", "Shape [-1 1 21] is not fully defined", "mo-2020.1"},
        {"tensor-lists.pb", "TensorLists", "Tensorflow type 21 not convertible", "mo-2020.1"},
        {"stacked-lstm.pb", "Stacked LSTMs", "Graph contains a cycle", "mo-2020.1"},
        {"scalar-ports.xml", "IR on a Neural Compute Stick", "AssertionFailed: !ieDims.empty()", "myriad-2020.1"},
        {"decoder.meta", "Checkpoint keys", "Key while/… not found in checkpoint", "tf-2.18", "trained"},
        {"half-frozen.pb", "A half-frozen graph", "Error while reading resource variable", "tf-2.18", "weights"},
        {"cnn.pb", "Train a frozen graph", "Repair > Unfreeze weights makes its variables", "tf-2.18"},
        {"frozen-lstm.pb", "A consumer without loops", "Repair all, then Repair > Unroll loops", "tf-1.10"},
    });
    return kSamples;
}

void unpackSamples(const std::filesystem::path& folder)
{
    for (const EmbeddedFile& file : embeddedSamples()) {
        if (!std::filesystem::exists(folder / file.name))
            std::ofstream(folder / file.name, std::ios::binary) << file.content;
    }
}

} // namespace gm
