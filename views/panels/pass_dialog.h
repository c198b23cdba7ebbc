#pragma once

#include "script/pass.h"

#include <optional>

class QWidget;

namespace gm {

/// Asks for a pass's parameters, if it has any. Nothing if the user cancels.
std::optional<PassArguments> askForArguments(QWidget* parent, const Pass& pass);

} // namespace gm
