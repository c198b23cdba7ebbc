#pragma once

// The fields that a node takes, and the names that are offered in them.

#include "inspector/shown_node.h"

#include <QStringList>

class QLineEdit;

namespace gm {

/// What has to be given for a node of some op.
struct OpFields {
    struct Field {
        std::string name;
        std::string hint;
    };

    std::vector<Field> inputs;
    /// Those that have no default, and that the inputs do not tell.
    std::vector<Field> attributes;
};

/// One input for each argument, a list too.
OpFields fieldsOf(const Analysis& analysis, const std::string& op);
/// One name for each input that the node has or that its op asks for.
std::vector<std::string> inputNamesOf(const Analysis& analysis, const Node& node, std::size_t present);

/// Offers, while the user types, the few names that hold the text after the last separator.
void addCompletion(QLineEdit& field, std::function<QStringList(const QString&)> matchesOf,
                   const QString& separators = ",");

QStringList opsLike(const Analysis& analysis, const QString& text);
QStringList tensorsLike(const ShownNode& consumer, const QString& text);

} // namespace gm
