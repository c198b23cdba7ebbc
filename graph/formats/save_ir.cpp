#include "formats/save_ir.h"

#include "base/staged_output.h"
#include "formats/origin.h"

namespace gm {
namespace fs = std::filesystem;

fs::path weightsPathOf(const fs::path& xml)
{
    return fs::path(xml).replace_extension(".bin");
}

Result<std::vector<std::string>> saveIr(const Snapshot& snapshot, const fs::path& output)
{
    const Origin& origin = *snapshot.origin;
    const fs::path weightsPath = weightsPathOf(output);
    if (weightsPath == output)
        return fail("name the .xml; its .bin is written beside it");
    const Result<EncodedIr> encoded = encodeIr(snapshot, origin.text, origin.ir);
    if (!encoded)
        return failure(encoded);
    StagedOutput xml(output);
    Result<> written = writeNewFile(xml.path(), Rope(Bytes(encoded->xml)));
    if (!origin.ir.weights)
        return written.and_then([&] { return xml.commit(); }).map([] {
            return std::vector<std::string>{"The model has no .bin, so none was written."};
        });

    StagedOutput weights(weightsPath);
    written = written.and_then([&] { return writeNewFile(weights.path(), encoded->weights); });
    if (!(origin.file.isIntact() && origin.ir.weights->isIntact()))
        return fail("the original was changed on disk since it was opened; open it again");
    return written.and_then([&] { return StagedOutput::commitTogether({&weights, &xml}); }).map([] {
        return std::vector<std::string>();
    });
}

} // namespace gm
