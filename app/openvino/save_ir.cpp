// Compiled once for each ABI of std::string.

#include "save_ir.h"

#include <array>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>

namespace gm {
namespace {

using Names = std::unordered_set<std::string>;
using Pointer = std::shared_ptr<void>;
using Properties = std::map<std::string, Pointer>;

/// Room for an object of OpenVINO, whose layout stays its own. It exports no destructor for these.
struct alignas(std::max_align_t) Opaque {
    std::array<std::byte, 256> room;
};

#if _GLIBCXX_USE_CXX11_ABI
#define STRING "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#define BY_ABI(newer, older) newer
#else
#define STRING "Ss"
#define BY_ABI(newer, older) older
#endif
#define NAMES                                                                                                          \
    "RKSt13unordered_setI" STRING BY_ABI("St4hashIS9_ESt8equal_toIS9_ESaIS9_EE", "St4hashISsESt8equal_toISsESaISsEE")
#define READ_MODEL "_ZNK2ov4Core10read_modelERK" STRING BY_ABI("S8_", "S2_")
#define SAVE_MODEL "_ZN2ov10save_modelERKSt10shared_ptrIKNS_5ModelEERK"

/// A method takes its object first.
struct Api {
    template <typename Function>
    void bind(Function*& function, const char* symbol) const
    {
        function = reinterpret_cast<Function*>(findSymbol(symbol));
    }

    explicit Api(const IrRequest& request) : findSymbol(request.findSymbol)
    {
        bind(makeCore, "_ZN2ov4CoreC1ERK" STRING);
        bind(read, READ_MODEL);
        bind(readWithProperties, READ_MODEL BY_ABI("RKSt3mapIS6_NS_3AnyESt4lessIS6_ESaISt4pairIS7_SA_EEE",
                                                   "RKSt3mapISsNS_3AnyESt4lessISsESaISt4pairIS1_S4_EEE"));
        bind(saveToString, SAVE_MODEL STRING "b");
        bind(saveToPath, SAVE_MODEL BY_ABI("NSt10filesystem7__cxx114pathEb", "NSt10filesystem4pathEb"));
        bind(input, "_ZN2ov5Model5inputERK" STRING);
        bind(output, "_ZN2ov5Model6outputERK" STRING);
        bind(layers, "_ZNK2ov5Model7get_opsEv");
        bind(setNames, "_ZN2ov6OutputINS_4NodeEE9set_namesE" NAMES);
        bind(addNames, "_ZN2ov6OutputINS_4NodeEE9add_namesE" NAMES);
        bind(layerOf, "_ZNK2ov6OutputINS_4NodeEE8get_nodeEv");
        bind(nameOfLayer, "_ZNK2ov4Node17get_friendly_name" BY_ABI("B5cxx11Ev", "Ev"));
        bind(nameLayer, "_ZN2ov4Node17set_friendly_nameERK" STRING);
    }

    bool isComplete() const
    {
        return makeCore && (read || readWithProperties) && (saveToString || saveToPath) && input && output && layers &&
               setNames && addNames && layerOf && nameOfLayer && nameLayer;
    }

    std::function<void*(const char*)> findSymbol;
    void (*makeCore)(Opaque*, const std::string&) = nullptr;
    /// Until 2024.
    Pointer (*read)(const Opaque*, const std::string&, const std::string&) = nullptr;
    Pointer (*readWithProperties)(const Opaque*, const std::string&, const std::string&, const Properties&) = nullptr;
    /// Until 2025.
    void (*saveToString)(const Pointer&, const std::string&, bool) = nullptr;
    void (*saveToPath)(const Pointer&, const std::filesystem::path&, bool) = nullptr;
    Opaque (*input)(void*, const std::string&) = nullptr;
    Opaque (*output)(void*, const std::string&) = nullptr;
    std::vector<Pointer> (*layers)(const void*) = nullptr;
    void (*setNames)(Opaque*, const Names&) = nullptr;
    void (*addNames)(Opaque*, const Names&) = nullptr;
    void* (*layerOf)(const Opaque*) = nullptr;
    const std::string& (*nameOfLayer)(const void*) = nullptr;
    void (*nameLayer)(void*, const std::string&) = nullptr;
};

/// In rounds, since one end may want the name that another has, and two outputs may share a tensor.
void nameEnds(const Api& api, void* model, const std::vector<IrRequest::End>& ends)
{
    std::vector<Opaque> ports(ends.size());
    // In place, since only OpenVINO knows how to copy one.
    for (std::size_t nth = 0; nth < ends.size(); ++nth)
        new (&ports[nth]) Opaque((ends[nth].isInput ? api.input : api.output)(model, ends[nth].found));
    for (Opaque& port : ports)
        api.setNames(&port, {});
    Names taken;
    for (const Pointer& layer : api.layers(model))
        taken.insert(api.nameOfLayer(layer.get()));
    std::unordered_set<void*> named;
    for (std::size_t nth = 0; nth < ends.size(); ++nth) {
        api.addNames(&ports[nth], {ends[nth].wanted});
        // Viewers show the names of layers, which have to be unique.
        if (void* layer = api.layerOf(&ports[nth]); named.insert(layer).second && taken.insert(ends[nth].wanted).second)
            api.nameLayer(layer, ends[nth].wanted);
    }
}

} // namespace

bool BY_ABI(saveIrWithNewAbi, saveIrWithOldAbi)(const IrRequest& request)
{
    const Api api(request);
    if (!api.isComplete())
        return false;
    static Opaque core;
    [[maybe_unused]] static const bool isMade = (api.makeCore(&core, ""), true);
    const Pointer model =
        api.read != nullptr ? api.read(&core, request.model, "") : api.readWithProperties(&core, request.model, "", {});
    nameEnds(api, model.get(), request.ends);
    if (api.saveToString != nullptr)
        api.saveToString(model, request.xml, request.compressesToFp16);
    else
        api.saveToPath(model, request.xml, request.compressesToFp16);
    return true;
}

} // namespace gm
