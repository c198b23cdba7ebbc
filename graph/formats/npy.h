#pragma once

// NumPy's files. Errors are the rest of a sentence about the file.

#include "base/result.h"
#include "model/tensor.h"

#include <filesystem>
#include <map>

namespace gm {

Result<Tensor> decodeNpy(const Bytes& file);
Result<Rope> encodeNpy(const Tensor& tensor);
/// The arrays of an .npz, by name.
Result<std::map<std::string, Tensor>> readNpz(const std::filesystem::path& path);
Result<> writeNpz(const std::filesystem::path& path, const std::map<std::string, Tensor>& arrays);

} // namespace gm
