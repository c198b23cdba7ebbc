// Loads, saves and runs models through the user's OpenVINO. passes/deploy/verify/runner.h describes the folder.
//
// Usage: graphmedic-openvino LIBRARY FOLDER

#include "base/system.h"
#include "formats/npy.h"
#include "save_ir.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <list>

namespace gm {
namespace {

namespace fs = std::filesystem;

struct Sizes {
    std::int64_t rank = 0;
    const std::int64_t* sizes = nullptr;
};

/// The model is not to blame.
struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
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

    /// Also of the C++ library, on which the C library depends.
    void* symbol(const char* name) const { return m_find(name); }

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

/// Of an entry in the request's `inputs` or `outputs`.
std::string nameOf(const nlohmann::json& entry)
{
    return entry.is_string() ? entry.get<std::string>() : entry.value("name", "");
}

/// Without a default signature, OpenVINO reads them all, and numbers the keys that they share: y, y_1. Inputs count in
/// the order of the graph, and outputs in that of their tensors' names.
std::string keyOf(const nlohmann::json& request, const std::string& side, const std::string& name)
{
    const auto keyFor = [&](const std::string& tensor) { return request["tensors"][tensor]["key"].get<std::string>(); };
    std::vector<std::string> sharers;
    for (const nlohmann::json& entry : request[side + "s"]) {
        const std::string tensor = nameOf(entry);
        if (keyFor(tensor) == keyFor(name))
            sharers.push_back(tensor);
    }
    if (side == "output")
        std::ranges::sort(sharers);
    const auto place = std::ranges::find(sharers, name) - sharers.begin();
    return place == 0 || keyFor(name).empty() ? keyFor(name) : fmt::format("{}_{}", keyFor(name), place);
}

/// The name by which OpenVINO knows an input or output of a TensorFlow model.
std::string nameAsRead(const Library& library, const void* model, const nlohmann::json& request,
                       const std::string& side, const std::string& name)
{
    const auto find = library.find<int(const void*, const char*, void**)>("model_const_" + side + "_by_name");
    for (const std::string& known : {keyOf(request, side, name), name + ":0", name}) {
        if (void* port = nullptr; find(model, known.c_str(), &port) == 0) {
            library.own("output_const_port", port);
            return known;
        }
    }
    throw std::runtime_error(fmt::format("the model that OpenVINO read has no {} {}", side, name));
}

const void* readModel(const Library& library, void* core, const std::string& file)
{
    return library.own("model", library.get("core_read_model", core, file.c_str(), static_cast<const char*>(nullptr)));
}

void saveIr(const Library& library, const void* model, const nlohmann::json& request, const std::string& xml)
{
    const auto source = request["model"].get<std::string>();
    IrRequest ir{.findSymbol = [&](const char* name) { return library.symbol(name); },
                 .model = source.c_str(),
                 .xml = xml.c_str(),
                 .compressesToFp16 = request.value("precision", "") == "fp16"};
    std::list<std::string> texts;
    for (const std::string side : {"input", "output"}) {
        for (const nlohmann::json& entry : request[side + "s"]) {
            const std::string name = nameOf(entry);
            const char* found = texts.emplace_back(nameAsRead(library, model, request, side, name)).c_str();
            for (const nlohmann::json& wanted : request["tensors"][name]["names"])
                ir.ends.push_back({side == "input", found, wanted.get_ref<const std::string&>().c_str()});
        }
    }
    if (!saveIrWithNewAbi(ir) && !saveIrWithOldAbi(ir))
        throw Unavailable(fmt::format("this copy of OpenVINO cannot save IR, since it lacks ov::save_model. Repair the "
                                      "model with -o model.pb, and convert that with: ovc model.pb --output_model "
                                      "model.xml --compress_to_fp16={}",
                                      ir.compressesToFp16 ? "True" : "False"));
}

/// A model that is ready to run.
struct Session {
    /// OpenVINO keeps the order of an IR's inputs and outputs. Those of a TensorFlow model have only their names, and
    /// in the IR that was made of one the names are put to the test.
    void* tensorOf(const std::string& side, const std::string& name, std::size_t position) const
    {
        if (request.value("kind", "OpenVINO IR") == "OpenVINO IR")
            return library.own("tensor",
                               library.get("infer_request_get_" + side + "_tensor_by_index", inference, position));
        const std::string known = isConverted ? request["tensors"][name]["names"][0].get<std::string>()
                                              : nameAsRead(library, model, request, side, name);
        const void* port = library.own("output_const_port",
                                       library.get("compiled_model_" + side + "_by_name", compiled, known.c_str()));
        return library.own("tensor", library.get("infer_request_get_tensor_by_const_port", inference, port));
    }

    const Library& library;
    const nlohmann::json& request;
    bool isConverted = false;
    const void* model = nullptr;
    void* compiled = nullptr;
    void* inference = nullptr;
};

void infer(const Session& session, const fs::path& folder, int run)
{
    const Library& library = session.library;
    const nlohmann::json& request = session.request;
    for (std::size_t nth = 0; nth < request["inputs"].size(); ++nth)
        feed(library, session.tensorOf("input", request["inputs"][nth], nth),
             valueOf(decodeNpy(valueOf(readFile(folder / fmt::format("input-{}-{}.npy", run, nth))).bytes)),
             request["inputs"][nth]);
    library.check(library.find<int(void*)>("infer_request_infer")(session.inference));
    for (std::size_t nth = 0; nth < request["outputs"].size(); ++nth) {
        const DType type = parseDType(request["outputs"][nth]["dtype"].get<std::string>()).value_or(DType::Unknown);
        // Without a file, the output counts as one that holds no plain values.
        if (elementSize(type) == 0)
            continue;
        const auto position = request["outputs"][nth]["position"].get<std::size_t>();
        const Result<Rope> content =
            encodeNpy(fetch(library, session.tensorOf("output", nameOf(request["outputs"][nth]), position), type));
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
    Session session{library, request, !request.value("writes", "").empty() && request.value("converts", false)};
    if (session.isConverted)
        report("converting");
    session.model = readModel(library, core, request["model"]);
    if (session.isConverted) {
        saveIr(library, session.model, request, folder / "converted.xml");
        report("converted");
        session.model = readModel(library, core, folder / "converted.xml");
    }
    // Some processors would otherwise compute in 16 bits.
    library.check(library.find<int(void*, const void*, const char*, std::size_t, void**, ...)>("core_compile_model")(
        core, session.model, "CPU", 2, &session.compiled, "INFERENCE_PRECISION_HINT", "f32"));
    report("loaded");
    session.inference = library.own("infer_request", library.get("compiled_model_create_infer_request",
                                                                 library.own("compiled_model", session.compiled)));
    for (int number = 0; number < request["runs"].get<int>(); ++number) {
        try {
            infer(session, folder, number);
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
        } catch (const gm::Unavailable& lack) {
            std::ofstream(folder / "unavailable") << lack.what();
        } catch (const std::exception& error) {
            std::ofstream(folder / "error") << error.what();
        }
        std::ofstream(folder / "done").flush();
    }
    // The library's threads may still be at work.
    std::_Exit(0);
}
