#include "cli/model_files.h"

namespace gm {

Result<int> runConvert(const Options& options, const Console& console)
{
    const Result<std::shared_ptr<const Analysis>> analysis = openAndAnalyse(options, console);
    if (!analysis)
        return failure(analysis);
    return checkOutput(options, (*analysis)->snapshot())
        .and_then([&] { return saveOutput(options, **analysis, console); })
        .map([] { return kNoErrors; });
}

} // namespace gm
