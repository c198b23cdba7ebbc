// Loads and runs models through OpenVINO's C library, for `verify`. passes/deploy/verify/runner.h describes the folder.
//
// Usage: graphmedic-openvino LIBRARY FOLDER

#include "base/system.h"
#include "formats/npy.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>

namespace gm {
namespace {

namespace fs = std::filesystem;

struct Sizes {
    std::int64_t rank = 0;
    const std::int64_t* sizes = nullptr;
};

template <typename T>
T valueOf(Result<T> result)
{
    if (!result)
        throw std::runtime_error(result.error().message);
    return *std::move(result);
}

class Library {
public:
    explicit Library(const std::string& name) : m_find(valueOf(loadLibrary(name))) {}
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;

    ~Library()
    {
        while (!m_owned.empty())
            m_owned.pop_back();
    }

    /// The object lasts as long as this does. A search makes many requests.
    void* own(const std::string& kind, void* object) const
    {
        return m_owned.emplace_back(object, find<void(void*)>(kind + "_free")).get();
    }

    template <typename Function>
    Function* find(const std::string& name) const
    {
        void* symbol = m_find("ov_" + name);
        return symbol != nullptr ? reinterpret_cast<Function*>(symbol)
                                 : throw std::runtime_error("the library has no ov_" + name);
    }

    void check(int status) const
    {
        if (status == 0)
            return;
        const char* message =
            m_find("ov_get_last_err_msg") != nullptr ? find<const char*()>("get_last_err_msg")() : nullptr;
        throw std::runtime_error(message != nullptr ? message : fmt::format("OpenVINO's status {}", status));
    }

    /// For the functions that hand their result back through a last argument.
    template <typename T = void*, typename... Arguments>
    T get(const std::string& name, Arguments... arguments) const
    {
        T result{};
        check(find<int(Arguments..., T*)>(name)(arguments..., &result));
        return result;
    }

private:
    SymbolFinder m_find;
    mutable std::vector<std::unique_ptr<void, void (*)(void*)>> m_owned;
};

/// For IR v10, OpenVINO takes and gives 32-bit types in place of some that the file declares.
DType typeHeld(const Library& library, void* tensor, DType declared)
{
    if (library.get<std::size_t>("tensor_get_byte_size", tensor) ==
        library.get<std::size_t>("tensor_get_size", tensor) * elementSize(declared))
        return declared;
    return declared == DType::Int64 || declared == DType::UInt64 ? DType::Int32 : DType::Float32;
}

void feed(const Library& library, void* tensor, Tensor value, const std::string& name)
{
    if (value.shape.rank() > 0)
        library.check(library.find<int(void*, Sizes)>("tensor_set_shape")(
            tensor, {value.shape.rank(), value.shape.dims().data()}));
    if (const DType type = typeHeld(library, tensor, value.dtype); type != value.dtype)
        value = makeTensor(type, value.shape, value.numbers());
    if (library.get<std::size_t>("tensor_get_byte_size", tensor) != value.data.size())
        throw std::runtime_error(
            fmt::format("{} does not take {} {}", name, toString(value.dtype), toString(value.shape)));
    value.data.view().copy(static_cast<char*>(library.get("tensor_data", tensor)), value.data.size());
}

Tensor fetch(const Library& library, void* tensor, DType type)
{
    // The library has no shape for a scalar.
    Sizes shape;
    library.find<int(void*, Sizes*)>("tensor_get_shape")(tensor, &shape);
    const std::string_view data(static_cast<char*>(library.get("tensor_data", tensor)),
                                library.get<std::size_t>("tensor_get_byte_size", tensor));
    return {.dtype = typeHeld(library, tensor, type),
            .shape = Shape(Dims(shape.sizes, shape.sizes + shape.rank)),
            .data = Bytes(nullptr, data)};
}

/// Without a default signature, OpenVINO reads them all, and numbers the keys that they share: y, y_1. Inputs count in
/// the order of the graph, and outputs in that of their tensors' names.
std::string keyOf(const nlohmann::json& request, const std::string& side, const std::string& name)
{
    const auto keyFor = [&](const std::string& tensor) { return request["tensors"][tensor]["key"].get<std::string>(); };
    std::vector<std::string> sharers;
    for (const nlohmann::json& entry : request[side + "s"]) {
        const std::string tensor = entry.is_string() ? entry.get<std::string>() : entry.value("name", "");
        if (keyFor(tensor) == keyFor(name))
            sharers.push_back(tensor);
    }
    if (side == "output")
        std::ranges::sort(sharers);
    const auto place = std::ranges::find(sharers, name) - sharers.begin();
    return place == 0 || keyFor(name).empty() ? keyFor(name) : fmt::format("{}_{}", keyFor(name), place);
}

/// OpenVINO keeps the order of an IR's inputs and outputs. Those of a TensorFlow model have only their names.
void* tensorOf(const Library& library, void* inference, const nlohmann::json& request, const std::string& side,
               const std::string& name, std::size_t position)
{
    if (request.value("kind", "OpenVINO IR") == "OpenVINO IR")
        return library.own("tensor",
                           library.get("infer_request_get_" + side + "_tensor_by_index", inference, position));
    const auto find = library.find<int(void*, const char*, void**)>("infer_request_get_tensor");
    void* tensor = nullptr;
    for (const std::string& known : {keyOf(request, side, name), name + ":0", name}) {
        if (find(inference, known.c_str(), &tensor) == 0)
            return library.own("tensor", tensor);
    }
    throw std::runtime_error(fmt::format("the model that OpenVINO read has no {} {}", side, name));
}

void infer(const Library& library, void* inference, const nlohmann::json& request, const fs::path& folder, int run)
{
    for (std::size_t nth = 0; nth < request["inputs"].size(); ++nth)
        feed(library, tensorOf(library, inference, request, "input", request["inputs"][nth], nth),
             valueOf(decodeNpy(valueOf(readFile(folder / fmt::format("input-{}-{}.npy", run, nth))).bytes)),
             request["inputs"][nth]);
    library.check(library.find<int(void*)>("infer_request_infer")(inference));
    for (std::size_t nth = 0; nth < request["outputs"].size(); ++nth) {
        const DType type = parseDType(request["outputs"][nth]["dtype"].get<std::string>()).value_or(DType::Unknown);
        // Without a file, the output counts as one that holds no plain values.
        if (elementSize(type) == 0)
            continue;
        const auto position = request["outputs"][nth]["position"].get<std::size_t>();
        const Result<Rope> content = encodeNpy(
            fetch(library,
                  tensorOf(library, inference, request, "output", request["outputs"][nth].value("name", ""), position),
                  type));
        std::ofstream(folder / fmt::format("output-{}-{}.npy", run, nth), std::ios::binary)
            << content.value_or(Rope()).flatten();
    }
}

void run(const std::string& libraryName, const fs::path& folder)
{
    const auto report = [&](std::string_view line) {
        std::ofstream(folder / "progress", std::ios::app) << line << '\n';
    };
    const Library library(libraryName);
    const std::string_view version = library.get<std::array<const char*, 2>>("get_openvino_version").front();
    void* core = library.own("core", library.get("core_create"));
    report(fmt::format("OpenVINO {}", version.substr(0, version.find('-'))));
    const nlohmann::json request = nlohmann::json::parse(std::ifstream(folder / "request.json"));
    if (!request.contains("model"))
        return;
    const void* model =
        library.own("model", library.get("core_read_model", core, request["model"].get<std::string>().c_str(),
                                         static_cast<const char*>(nullptr)));
    void* compiled = nullptr;
    // Some processors would otherwise compute in 16 bits.
    library.check(library.find<int(void*, const void*, const char*, std::size_t, void**, ...)>("core_compile_model")(
        core, model, "CPU", 2, &compiled, "INFERENCE_PRECISION_HINT", "f32"));
    report("loaded");
    void* inference = library.own(
        "infer_request", library.get("compiled_model_create_infer_request", library.own("compiled_model", compiled)));
    for (int number = 0; number < request["runs"].get<int>(); ++number) {
        try {
            infer(library, inference, request, folder, number);
            report("ran");
        } catch (const std::exception& error) {
            if (!request.value("goes_on", false))
                throw;
            if (!fs::exists(folder / "error"))
                std::ofstream(folder / "error") << error.what();
            report("failed");
        }
    }
}

} // namespace
} // namespace gm

int main(int argc, char** argv)
{
    if (argc != 3) {
        std::cerr << "graphmedic-openvino serves \"graphmedic verify\".\n";
        return 2;
    }
    const std::filesystem::path folder = argv[2];
    for (std::string line; std::getline(std::cin, line);) {
        try {
            gm::run(argv[1], folder);
        } catch (const std::exception& error) {
            std::ofstream(folder / "error") << error.what();
        }
        std::ofstream(folder / "done").flush();
    }
    // The library's threads may still be at work.
    std::_Exit(0);
}
