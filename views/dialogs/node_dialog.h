#pragma once

#include "inspector/shown_node.h"

class QWidget;

namespace gm {

/// Asks for an op, and then for each input and each attribute that it needs. The first input is by default `selected`.
std::optional<Step> askForNode(QWidget* parent, const ShownNode& selected, const std::string& op = {});

/// An op, or an expression in x. `text` is what the field starts with.
std::optional<std::string> askForExpression(QWidget* parent, const Analysis& analysis, const std::string& source,
                                            const std::string& text);

} // namespace gm
