#pragma once

#include <QString>

#include <functional>

class QMenuBar;

namespace gm {

struct Command {
    /// "File › Open…"
    QString path;
    std::function<void()> run;
    QString keys;
};

/// Finds any command of the menus by a few of its words, and runs it. `further` adds others for what has been typed.
void runCommandPalette(QMenuBar& menus, const std::function<std::vector<Command>(const QString&)>& further);

} // namespace gm
