#pragma once

// Each of these returns when its dialog closes, with nothing if the user cancels.

#include "inspector/shown_node.h"

#include <QMenuBar>

namespace gm {

class TargetRegistry;

/// Asks for an op, and then for each input and each attribute that it needs. The first input is by default `selected`.
std::optional<Step> askForNode(QWidget* parent, const ShownNode& selected, const std::string& op = {});
/// An op, or an expression in x. `text` is what the field starts with.
std::optional<std::string> askForExpression(QWidget* parent, const Analysis& analysis, const std::string& source,
                                            const std::string& text);

/// Asks for a pass's parameters, if it has any.
std::optional<PassArguments> askForArguments(QWidget* parent, const std::shared_ptr<const Diagnosis>& model,
                                             const Pass& pass, const PassArguments& suggested);
/// Lists the weights of a model that `unfreeze` has made with `used`, and gives its arguments for the user's choice.
std::optional<PassArguments> askForWeights(QWidget* parent, const Analysis& unfrozen, const PassArguments& used);

/// Remembers the answers.
void askForRuntimes(QWidget* parent, const TargetRegistry& targets);

struct Command {
    /// "File › Open…"
    QString path;
    std::function<void()> run;
    QString keys;
};

/// Finds any command of the menus by a few of its words, and runs it. `further` adds others for what has been typed.
void runCommandPalette(QMenuBar& menus, const std::function<std::vector<Command>(const QString&)>& further);

} // namespace gm
