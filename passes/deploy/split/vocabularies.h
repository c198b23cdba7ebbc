#pragma once

#include "analysis/analysis.h"

namespace gm {

/// A GraphDef has no assets. So each table of a frozen SavedModel that is filled from one gets its lines as constants.
/// The error is the rest of a sentence.
Result<std::shared_ptr<const Analysis>> withVocabulariesInside(const std::shared_ptr<const Analysis>& model);

} // namespace gm
