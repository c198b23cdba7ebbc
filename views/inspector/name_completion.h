#pragma once

#include "inspector/shown_node.h"

#include <QStringList>

class QLineEdit;

namespace gm {

/// Offers, while the user types, the few names that hold the text after the last separator.
void addCompletion(QLineEdit& field, std::function<QStringList(const QString&)> matchesOf,
                   const QString& separators = ",");

QStringList opsLike(const Analysis& analysis, const QString& text);
QStringList tensorsLike(const ShownNode& consumer, const QString& text);

} // namespace gm
