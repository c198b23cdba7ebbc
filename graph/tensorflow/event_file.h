#pragma once

// TensorBoard's logs: records of a length, a checksum, an Event and another checksum.

#include "base/bytes.h"

namespace gm {

bool isEventFile(std::string_view file);

struct LoggedGraph {
    /// The whole Event.
    std::string_view event;
    /// Its GraphDef or MetaGraph; empty if the log holds neither.
    std::string_view payload;
    bool isMetaGraph = false;
};

/// The last graph in the log, which is the one that TensorBoard shows. A log that is still being written may end in
/// the middle of a record; that throws wire::Malformed only if no graph came before.
LoggedGraph findLoggedGraph(std::string_view file);
Rope replaceLoggedGraph(const Bytes& file, const LoggedGraph& graph, const Rope& replacement);

} // namespace gm
