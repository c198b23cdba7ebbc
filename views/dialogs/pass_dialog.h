#pragma once

#include "script/pass.h"

#include <optional>

class QWidget;

namespace gm {

class Analysis;
struct Diagnosis;

// Each gives nothing if the user cancels.

/// Asks for a pass's parameters, if it has any.
std::optional<PassArguments> askForArguments(QWidget* parent, const std::shared_ptr<const Diagnosis>& model,
                                             const Pass& pass, const PassArguments& suggested);
/// Lists the weights of a model that `unfreeze` has made with `used`, and gives its arguments for the user's choice.
std::optional<PassArguments> askForWeights(QWidget* parent, const Analysis& unfrozen, const PassArguments& used);

} // namespace gm
