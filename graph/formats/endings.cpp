#include "formats/save.h"

#include "base/containers.h"
#include "base/text.h"
#include "base/write_plan.h"
#include "formats/origin.h"

#include <array>

namespace gm {
namespace {

struct ForeignEnding {
    std::string_view endings;
    std::string_view format;
    /// For a TensorFlow model.
    std::string_view nextStep;
};

constexpr std::string_view kOwnConverter = "Save a .pb or a SavedModel, and convert it with the tool of that format";

constexpr std::array<ForeignEnding, 22> kForeignEndings{{
    {".tflite .tfl .lite", "TensorFlow Lite",
     "Repair it for the target tflite and name a .tflite, which your tf.lite.TFLiteConverter then makes"},
    {".onnx .ort", "ONNX", "Save a .pb or a SavedModel, and convert it with tf2onnx"},
    {".h5 .hdf5 .keras", "Keras", "Save a SavedModel, which Keras loads with keras.layers.TFSMLayer"},
    {".xml", "OpenVINO IR",
     "Repair it for the target openvino, and your OpenVINO then makes the .xml, as ovc would. For mo-2020.1 and "
     "MYRIAD, your Model Optimizer does"},
    {".blob", "a compiled OpenVINO model", kOwnConverter},
    {".pt .pth .pte", "PyTorch", kOwnConverter},
    {".mlmodel .mlpackage", "Core ML", kOwnConverter},
    {".engine .plan .trt .uff", "TensorRT", kOwnConverter},
    {".caffemodel", "Caffe", kOwnConverter},
    {".safetensors", "Safetensors", kOwnConverter},
    {".gguf", "GGUF", kOwnConverter},
    {".rknn", "RKNN", kOwnConverter},
    {".dlc", "Qualcomm's DLC", kOwnConverter},
    {".hef .har", "Hailo", kOwnConverter},
    {".mnn", "MNN", kOwnConverter},
    {".kmodel", "nncase", kOwnConverter},
    {".xmodel", "Vitis AI", kOwnConverter},
    {".pdmodel .pdparams", "PaddlePaddle", kOwnConverter},
    {".zip .tar .tgz .7z .rar", "an archive", "Save a .pb or a SavedModel, and pack that"},
    {".gz .bz2 .xz .zst .lz4", "a compressed file", "Save a .pb, and compress that"},
    {".npy .npz .mat", "a file of arrays", "Name a .pb, or a folder for a SavedModel"},
    {".pkl .pickle .joblib", "a pickle of Python", "Name a .pb, or a folder for a SavedModel"},
}};

} // namespace

Result<> checkEnding(const Snapshot& snapshot, const std::filesystem::path& output)
{
    const std::filesystem::path place = placeOf(output);
    // A source keeps the name that it has.
    if (!snapshot.origin->path.empty() && place == placeOf(snapshot.origin->modelPath()))
        return {};
    const std::string name = lowered(place.filename().string());
    const std::string ending = name.substr(std::min(name.rfind('.'), name.size()));
    const ForeignEnding* foreign = findIf(
        kForeignEndings, [&](const ForeignEnding& entry) { return contains(split(entry.endings, ' '), ending); });
    const bool isIr = snapshot.dialect == Dialect::OpenVino;
    if (isIr && isOneOf(ending, {".pb", ".pbtxt", ".meta"}))
        return fail(
            "Cannot write {}: {} stands for TensorFlow, and TensorFlow graphs and IR have different ops. Name an "
            ".xml.",
            output.string(), ending);
    if (foreign == nullptr || (isIr && ending == ".xml"))
        return {};
    return fail("Cannot write {}: {} stands for {}, which GraphMedic does not make of {}. {}.", output.string(), ending,
                foreign->format, isIr ? "IR" : "a TensorFlow model", isIr ? "Name an .xml" : foreign->nextStep);
}

} // namespace gm
