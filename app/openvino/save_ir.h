#pragma once

// OpenVINO's C API cannot save a model, so this calls the functions that its C++ API exports. Those take std::string,
// which has two ABIs: conda and the archives use the newer, and older wheels the other. So no string is passed here.

#include <functional>
#include <vector>

namespace gm {

struct IrRequest {
    struct End {
        bool isInput = false;
        /// One of the names that OpenVINO gives it on reading the model.
        const char* found = nullptr;
        const char* wanted = nullptr;
    };

    /// Gives null for a symbol that the library lacks.
    std::function<void*(const char*)> findSymbol;
    const char* model = nullptr;
    const char* xml = nullptr;
    bool compressesToFp16 = false;
    /// They lose all other names.
    std::vector<End> ends;
};

/// Each returns false if the library lacks a function of that ABI, and throws what OpenVINO throws.
bool saveIrWithNewAbi(const IrRequest& request);
bool saveIrWithOldAbi(const IrRequest& request);

} // namespace gm
