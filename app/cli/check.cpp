#include "cli/json_output.h"
#include "cli/model_files.h"
#include "cli/text_output.h"

namespace gm {

Result<int> runCheck(const Options& options, const Console& console)
{
    const Result<Diagnosis> diagnosis = openAndDiagnose(options, console);
    if (!diagnosis)
        return failure(diagnosis);
    if (options.isJson) {
        printCheckJson(console, *diagnosis);
    } else {
        printFindings(console, *options.library, diagnosis->snapshot(), diagnosis->findings);
        printVerdict(console, *diagnosis);
    }
    return firstObstacle(diagnosis->findings) != nullptr ? kErrorsFound : kNoErrors;
}

} // namespace gm
