#pragma once

#include "checks/finding.h"

namespace gm {

class Analysis;
class Library;

/// What a runtime's error message comes down to.
struct Explanation {
    /// The node that the message names, which is often not the one at fault.
    GraphId graph = kMainGraph;
    NodeId node = kNoNode;
    /// The target under which the causes show. The message may come from another runtime than the one chosen.
    std::string target;
    /// Most likely first.
    Findings causes;
    /// What to do where no finding fits, or where no edit can help.
    std::string advice;
};

/// Takes a message or a whole traceback, from any binding or converter.
Explanation explainError(const std::shared_ptr<const Analysis>& model, const std::shared_ptr<const Library>& library,
                         std::string_view errorText);

} // namespace gm
